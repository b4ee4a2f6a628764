#include "gemm/vendor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "device/gpu.hpp"
#include "device/shared_library.hpp"
#include "gemm/element.hpp"

namespace gpuperf::gemm {
namespace {

std::optional<SharedLibrary> open_cublas() { return SharedLibrary::open({"libcublas.so.13", "libcublas.so.12"}); }

std::string cublas_version(const SharedLibrary& library) {
  int (*property)(int, int*) = nullptr;
  library.bind(property, "cublasGetProperty");
  std::array<int, 3> parts{};
  for (int i = 0; i < 3; ++i) property(i, &parts.at(i));
  return fmt::format("cuBLAS {}.{}.{}", parts[0], parts[1], parts[2]);
}

class Cublas final : public VendorBlas {
 public:
  Cublas(const SharedLibrary& library, Gpu& gpu)
      : version_(cublas_version(library)), workspace_(gpu.allocate(workspace_bytes)) {
    int (*create)(Handle*) = nullptr;
    int (*set_stream)(Handle, driver::Stream) = nullptr;
    int (*set_workspace)(Handle, void*, std::size_t) = nullptr;
    library.bind(create, "cublasCreate_v2");
    library.bind(set_stream, "cublasSetStream_v2");
    library.bind(set_workspace, "cublasSetWorkspace_v2");
    library.bind(destroy_, "cublasDestroy_v2");
    library.bind(single_, "cublasGemmEx");
    library.bind(strided_, "cublasGemmStridedBatchedEx");
    library.bind(by_pointers_, "cublasGemmBatchedEx");
    check(create(&handle_));
    check(set_stream(handle_, gpu.stream()));
    check(set_workspace(handle_, workspace_.get(), workspace_bytes));
  }
  ~Cublas() override { destroy_(handle_); }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  std::string version() const override { return version_; }

  std::unique_ptr<Runnable> prepare(const Problem& problem) const override {
    // It takes leading dimensions as int, and assumes that pointers which it cannot see are well aligned.
    if (std::max({problem.a.ld, problem.b.ld, problem.d.ld}) > std::numeric_limits<int>::max()) return nullptr;
    if (problem.batching == Batching::pointers && problem.alignment_bytes < 16) return nullptr;
    if (flop_count(problem) == 0) return nullptr;
    return std::make_unique<Call>(*this, problem);
  }

 private:
  using Handle = struct OpaqueCublasHandle*;
  /// Twice what its manual recommends for Hopper.
  static constexpr std::size_t workspace_bytes = 64 << 20;

  class Call final : public Runnable {
   public:
    Call(const Cublas& blas, const Problem& problem) : blas_(blas), problem_(problem) {}
    std::size_t workspace_bytes() const override { return 0; }
    void run(const Operands& operands, void* /*workspace*/, driver::Stream /*stream*/) const override {
      // The scalars have the type of the sums.
      if (problem_.type == Type::dgemm) return blas_.call<double>(problem_, operands);
      return problem_.type == Type::hgemm ? blas_.call<Half>(problem_, operands)
                                          : blas_.call<float>(problem_, operands);
    }

   private:
    const Cublas& blas_;
    Problem problem_;
  };

  template <class Scalar>
  void call(const Problem& p, const Operands& operands) const {
    // In the order of Type: a cudaDataType and a cublasComputeType_t.
    constexpr std::array<std::pair<int, int>, type_names.size()> codes = {
        {{0, 68}, {1, 70}, {2, 64}, {2, 68}, {14, 68}}};
    constexpr int default_algorithm = -1;
    const auto [data, compute] = codes.at(static_cast<std::size_t>(p.type));
    const auto alpha = rounded<Scalar>(static_cast<SumOf<Scalar>>(p.alpha));
    const auto beta = rounded<Scalar>(static_cast<SumOf<Scalar>>(p.beta));
    const auto narrow = [](std::int64_t value) { return static_cast<int>(value); };
    const auto call_with = [&](auto function, auto... rest) {
      check(function(handle_, p.transpose_a ? 1 : 0, p.transpose_b ? 1 : 0, narrow(p.m), narrow(p.n), narrow(p.k),
                     &alpha, rest...));
    };
    const int lda = narrow(p.a.ld);
    const int ldb = narrow(p.b.ld);
    const int ldd = narrow(p.d.ld);
    if (p.batching == Batching::pointers) {
      call_with(by_pointers_, operands.a, data, lda, operands.b, data, ldb, &beta, operands.d, data, ldd,
                narrow(p.batch), compute, default_algorithm);
    } else if (p.batch == 1) {
      call_with(single_, operands.a, data, lda, operands.b, data, ldb, &beta, operands.d, data, ldd, compute,
                default_algorithm);
    } else {
      call_with(strided_, operands.a, data, lda, p.a.stride, operands.b, data, ldb, p.b.stride, &beta, operands.d, data,
                ldd, p.d.stride, narrow(p.batch), compute, default_algorithm);
    }
  }

  static void check(int status) {
    if (status != 0) throw MachineError(fmt::format("cuBLAS failed with status {}", status));
  }

  template <class... Rest>
  using GemmFunction = int (*)(Handle, int, int, int, int, int, const void*, Rest...);

  std::string version_;
  DeviceBuffer workspace_;
  Handle handle_ = nullptr;
  int (*destroy_)(Handle) = nullptr;
  GemmFunction<const void*, int, int, const void*, int, int, const void*, void*, int, int, int, int> single_ = nullptr;
  GemmFunction<const void*, int, int, const void*, int, int, const void*, void*, int, int, int, int, int> by_pointers_ =
      nullptr;
  GemmFunction<const void*, int, int, long long, const void*, int, int, long long, const void*, void*, int, int,
               long long, int, int, int>
      strided_ = nullptr;
};

}  // namespace

std::unique_ptr<VendorBlas> open_vendor_blas(Device& device) {
  const auto library = device.info().id.backend == Backend::cuda ? open_cublas() : std::nullopt;
  return library ? std::make_unique<Cublas>(*library, *as_gpu(device)) : nullptr;
}

std::optional<VendorLibrary> find_vendor_blas(Backend backend) {
  const auto library = backend == Backend::cuda ? open_cublas() : std::nullopt;
  if (!library) return std::nullopt;
  return VendorLibrary{cublas_version(*library), library->path()};
}

}  // namespace gpuperf::gemm
