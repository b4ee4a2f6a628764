#pragma once

#include "device/device.hpp"
#include "gemm/problem.hpp"

namespace gpuperf::gemm {

/// The three general GEMM functions of cuBLAS or rocBLAS. The two libraries take the same arguments in the same order,
/// but number their constants differently, and rocBLAS takes C and D apart and two more arguments at the end.
struct VendorGemm {
  using Function = void (*)();

  Backend backend;
  void* handle = nullptr;
  Function single = nullptr;
  Function strided = nullptr;
  Function by_pointers = nullptr;

  /// Queues the problem, in place in D, with the default algorithm. Gives the library's status.
  int call(const Problem& problem, const Operands& operands) const;
};

}  // namespace gpuperf::gemm
