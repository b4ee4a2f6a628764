#pragma once

// Split-K through the workspace: each part of k leaves a whole matrix of sums there, and a second kernel adds them
// in a fixed order. Unlike atomic additions, that gives the same bits every time.

#include "kernels/gemm/matrices.cuh"

namespace gpuperf::kernels {

/// Stands in for Output in a block that has only a part of k.
template <class Config>
class PartialOutput {
 public:
  using Sum = SumOf<typename Config::Element>;

  GPUPERF_DEVICE PartialOutput(const Arguments& args, int batch, u32 split)
      : args_(args),
        sums_(in_global_memory(reinterpret_cast<Sum*>(args.workspace + args.partials_offset)) +
              (static_cast<i64>(split) * args.batch + batch) * args.extent_x * args.extent_y) {}

  template <int Count>
  GPUPERF_DEVICE void store(int x, int y, const Sum* sums) const {
    static_assert(Config::d_x_contiguous, "kernels that split through the workspace do not swap their operands");
    GPUPERF_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (x + i < args_.extent_x && y < args_.extent_y) sums_[static_cast<i64>(y) * args_.extent_x + x + i] = sums[i];
    }
  }

 private:
  const Arguments& args_;
  Sum* sums_;
};

template <class Config>
GPUPERF_DEVICE auto output_of_split(const Arguments& args, int batch, u32 split) {
  if constexpr (Config::splits_k) {
    return PartialOutput<Config>(args, batch, split);
  } else {
    return Output<Config>(args, batch);
  }
}

/// One thread for each element of D.
template <class Config>
GPUPERF_DEVICE void add_split_sums(const Arguments& args) {
  using Sum = SumOf<typename Config::Element>;
  const u32 count = static_cast<u32>(args.extent_x) * args.extent_y * args.batch;
  const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  const auto column = static_cast<int>(index / args.extent_x);
  begin(args);
  if (index >= count) return;
  const Sum* parts = in_global_memory(reinterpret_cast<const Sum*>(args.workspace + args.partials_offset)) + index;
  Sum sum = 0;
  constexpr u32 together = 16;  // loads in flight
  for (u32 first = 0; first < args.splits.value; first += together) {
    Sum values[together];
    GPUPERF_UNROLL
    for (u32 i = 0; i < together; ++i) values[i] = first + i < args.splits.value ? parts[(first + i) * count] : 0;
    GPUPERF_UNROLL
    for (const Sum value : values) sum += value;
  }
  Output<Config>(args, column / args.extent_y)
      .template store<1>(static_cast<int>(index % args.extent_x), column % args.extent_y, &sum);
}

}  // namespace gpuperf::kernels
