#pragma once

// Reading the operands and writing D, for every family.
//
// A kernel is a template on a generated Config, which has its family's parameters and these:
//   Element, X and Y (each an Operand), d_x_contiguous, d_vector, reads_c.
// A `vector` is how many elements one access may take. It divides the alignment, the strides and the contiguous
// extent, so that a vector lies wholly inside the matrix or wholly outside.

#include "kernels/common/element.cuh"
#include "kernels/gemm/arguments.hpp"

namespace gpuperf::kernels {

/// Every thread calls this before it touches global memory.
GPUPERF_DEVICE void begin(const Arguments& args) {
  if (args.handover == Handover::at_once) let_next_kernel_start();
  wait_for_previous_kernel();
  if (args.handover == Handover::once_running) let_next_kernel_start();
}

template <class ElementType, bool KMajor, int VectorElements, int TileExtent>
struct Operand {
  using Element = ElementType;
  static constexpr bool k_major = KMajor;
  static constexpr int vector = VectorElements;
  static constexpr int tile = TileExtent;
};

template <class Element>
GPUPERF_DEVICE Element* batch_entry(const Arguments& args, const Matrix& matrix, int batch) {
  void* address = const_cast<void*>(matrix.address);
  return in_global_memory(args.pointer_batches ? in_global_memory(static_cast<Element**>(address))[batch]
                                               : static_cast<Element*>(address) + batch * matrix.stride);
}

/// One batch entry of X or Y.
template <class Op>
struct Input {
  const typename Op::Element* first;
  i64 ld;
  int extent;
  int k_count;

  GPUPERF_DEVICE const typename Op::Element* at(int row, int k) const {
    return first + (Op::k_major ? row * ld + k : k * ld + row);
  }

  /// Elements along the contiguous dimension; zeros outside the matrix.
  template <int Count>
  GPUPERF_DEVICE Vector<typename Op::Element, Count> load(int row, int k) const {
    Vector<typename Op::Element, Count> values{};
    if (row < extent && k < k_count) values = *reinterpret_cast<const decltype(values)*>(at(row, k));
    return values;
  }
};

template <class Config>
GPUPERF_DEVICE Input<typename Config::X> input_x(const Arguments& args, int batch) {
  return {batch_entry<typename Config::Element>(args, args.x, batch), args.x.ld, args.extent_x, args.k};
}

template <class Config>
GPUPERF_DEVICE Input<typename Config::Y> input_y(const Arguments& args, int batch) {
  return {batch_entry<typename Config::Element>(args, args.y, batch), args.y.ld, args.extent_y, args.k};
}

/// One batch entry of C and D. Runs of elements lie along D's contiguous dimension; those outside it are dropped.
template <class Config>
class Output {
 public:
  using Element = typename Config::Element;
  using Sum = SumOf<Element>;

  GPUPERF_DEVICE Output(const Arguments& args, int batch)
      : args_(args),
        c_(Config::reads_c ? batch_entry<Element>(args, args.c, batch) : nullptr),
        d_(batch_entry<Element>(args, args.d, batch)),
        alpha_(static_cast<Sum>(args.alpha)),
        beta_(static_cast<Sum>(args.beta)) {}

  GPUPERF_DEVICE const Element* d() const { return d_; }
  GPUPERF_DEVICE Sum alpha() const { return alpha_; }
  GPUPERF_DEVICE bool contains(int x, int y) const { return x < args_.extent_x && y < args_.extent_y; }
  GPUPERF_DEVICE const Element* c_at(int x, int y) const { return c_ + offset(x, y, args_.c.ld); }

  /// C may be D, so a compiler keeps its loads behind earlier stores. Callers hide that latency by loading ahead.
  template <int Count>
  GPUPERF_DEVICE Vector<Element, Count> load_c(int x, int y) const {
    Vector<Element, Count> c{};
    if (Config::reads_c && contains(x, y)) c = *reinterpret_cast<const decltype(c)*>(c_at(x, y));
    return c;
  }

  template <int Count>
  GPUPERF_DEVICE void store_vector(int x, int y, const Sum* sums, const Vector<Element, Count>& c) const {
    Sum results[Count];
    GPUPERF_UNROLL
    for (int i = 0; i < Count; ++i) {
      results[i] = Config::reads_c ? multiply_add(alpha_, sums[i], beta_ * widen(c.at[i])) : alpha_ * sums[i];
    }
    if (!contains(x, y)) return;
    Element* to = d_ + offset(x, y, args_.d.ld);
    if constexpr (sizeof(Element) == 2 && Count > 1) {
      Vector<u32, Count / 2> pairs;
      GPUPERF_UNROLL
      for (int i = 0; i < Count / 2; ++i) pairs.at[i] = narrow_pair<Element>(results[2 * i], results[2 * i + 1]);
      *reinterpret_cast<decltype(pairs)*>(to) = pairs;
    } else {
      Vector<Element, Count> values;
      GPUPERF_UNROLL
      for (int i = 0; i < Count; ++i) values.at[i] = narrow<Element>(results[i]);
      *reinterpret_cast<decltype(values)*>(to) = values;
    }
  }

  /// A run of any length that starts at a multiple of that length.
  template <int Count>
  GPUPERF_DEVICE void store(int x, int y, const Sum* sums) const {
    constexpr int width = power_of_two_factor(Count, Config::d_vector);
    GPUPERF_UNROLL
    for (int i = 0; i < Count; i += width) {
      const int at_x = Config::d_x_contiguous ? x + i : x;
      const int at_y = Config::d_x_contiguous ? y : y + i;
      store_vector(at_x, at_y, sums + i, load_c<width>(at_x, at_y));
    }
  }

 private:
  GPUPERF_DEVICE static i64 offset(int x, int y, i64 ld) { return Config::d_x_contiguous ? y * ld + x : x * ld + y; }

  const Arguments& args_;
  const Element* c_;
  Element* d_;
  Sum alpha_;
  Sum beta_;
};

}  // namespace gpuperf::kernels
