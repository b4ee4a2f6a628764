#pragma once

#include <compare>
#include <cstdint>
#include <optional>

namespace gpuperf::gemm {

/// The elements of A and B, and the arithmetic. dgemm and zgemm accumulate in f64, and the rest in f32.
enum class Type : std::uint8_t {
  sgemm,
  dgemm,
  hgemm,
  hpa_hgemm,
  hpa_bf16gemm,
  tf32gemm,  ///< As sgemm, but A and B may be rounded to the 11 significant bits of TF32.
  cgemm,     ///< Complex f32: each element is its real part and then its imaginary part. It has no fused epilogue.
  zgemm,     ///< The same in f64.
};

enum class ElementType : std::uint8_t { f16, bf16, f32, f64 };

/// `gelu` is the tanh form, as in cuBLASLt.
enum class Activation : std::uint8_t { none, relu, gelu, silu };

enum class Batching : std::uint8_t {
  strided,   ///< One base pointer and one stride for each matrix.
  pointers,  ///< An array of pointers for each matrix, in the device's memory, with one pointer for each batch entry.
};

/// Column-major storage: element (row, column) of batch entry b lies at row + column * ld + b * stride.
struct Layout {
  std::int64_t ld = 0;      ///< In elements.
  std::int64_t stride = 0;  ///< In elements. 0 repeats an input for every entry. Pointer batches have no use for it.

  auto operator<=>(const Layout&) const = default;
};

/// What selects a kernel. For each batch entry D = activation(alpha op(A) op(B) + beta C + bias), where op(A) is m x k,
/// op(B) is k x n, and C and D are m x n.
struct Problem {
  Type type = Type::sgemm;
  bool transpose_a = false;
  bool transpose_b = false;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t batch = 1;
  std::int64_t k = 0;
  Batching batching = Batching::strided;
  Layout a{};
  Layout b{};
  Layout c{};
  Layout d{};
  // For calls that give no scalars of their own. One that is 0 here is 0 in every call.
  double alpha = 1;  ///< With 0, as with k = 0, A and B are not read, and may be null.
  double beta = 0;   ///< With 0, C is not read, and may be null.
  /// What every base pointer is a multiple of, besides its element's size: a power of two from that of A to 16. More
  /// gains nothing.
  std::int32_t alignment_bytes = 16;
  bool in_place = false;  ///< C and D are one buffer, with one layout.
  /// Of C, D and the bias, if it is not that of A and B. f16 and bf16 may have f32.
  std::optional<ElementType> out_type{};  // NOLINT(readability-redundant-member-init): as in Call
  bool bias = false;                      ///< m adjacent values, one for each row of D, which all batch entries share.
  Activation activation = Activation::none;
  bool device_scalars = false;  ///< Calls may leave alpha and beta in the device's memory.
  // With the transpose, these make it the conjugate transpose. They change nothing for a real type.
  bool conjugate_a = false;
  bool conjugate_b = false;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): the compiler's own comparison of the bools
  auto operator<=>(const Problem&) const = default;
};

/// One call's matrices, in the device's memory. For pointer batches each is the address of an array of pointers.
struct Operands {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* d = nullptr;
  const void* bias = nullptr;  ///< Never an array of pointers. It needs only its element's alignment.
};

/// alpha or beta.
struct Scalar {
  Scalar(double on_host) : value(on_host) {}
  /// For a complex type.
  Scalar(double real_part, double imaginary_part) : value(real_part), imaginary(imaginary_part) {}

  /// A float, or for dgemm a double, or for a complex type one of its elements, that is read when the kernel runs.
  /// Needs Problem::device_scalars.
  static Scalar on_device(const void* address) {
    Scalar scalar(1);
    scalar.address = address;
    return scalar;
  }

  double value;
  double imaginary = 0;
  std::optional<const void*> address;
};

/// What changes from call to call.
struct Call {
  // NOLINTBEGIN(readability-redundant-member-init): without {}, callers who leave a member out are warned
  Operands operands{};
  // By default the problem's.
  std::optional<Scalar> alpha{};
  std::optional<Scalar> beta{};
  void* workspace = nullptr;
  void* stream = nullptr;  ///< A cudaStream_t, CUstream or hipStream_t.
  // NOLINTEND(readability-redundant-member-init)
};

}  // namespace gpuperf::gemm
