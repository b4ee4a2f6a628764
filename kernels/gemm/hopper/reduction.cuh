#pragma once

// Adding up a tile whose k was shared between blocks. The order is fixed, so the bits are the same every time.

#include "kernels/gemm/hopper/pipeline.cuh"

namespace gpuperf::kernels {

using Quad = Vector<float, 4>;

GPUPERF_DEVICE Quad quad_of(const float* sums) { return {sums[0], sums[1], sums[2], sums[3]}; }

GPUPERF_DEVICE void add_quad(float* sums, const Quad& quad) {
  GPUPERF_UNROLL
  for (int i = 0; i < 4; ++i) sums[i] += quad.at[i];
}

/// Split-K inside a cluster: every block sends each run of columns to its owner's shared memory.
template <class Config>
struct ClusterReduction {
  static constexpr int columns = columns_per_owner(Config::Y::tile, Config::splits);
  static constexpr int owners = Config::Y::tile / columns;
  static constexpr int count = columns / 2;  ///< An owning thread's sums in each slice of 64 rows.

  /// `slice` counts the tile's runs of 64 rows.
  GPUPERF_DEVICE static void send(int slice, const float (&sums)[Config::Y::tile / 2]) {
    GPUPERF_UNROLL
    for (int owner = 0; owner < owners; ++owner) {
      const u32 barrier = in_block(Barrier(control().parts_arrived).address, owner);
      const u32 first = in_block(shared_address(slot(rank_in_cluster(), slice)), owner);
      const float* run = sums + owner * count;
      // The path between processors is slow, even back to the same one.
      if (owner == rank_in_cluster()) {
        GPUPERF_UNROLL
        for (int i = 0; i < count; i += 4) slot(owner, slice)[i / 4 * group_threads] = quad_of(run + i);
      } else {
        GPUPERF_UNROLL
        for (int i = 0; i < count; i += 4)
          send_to_block(first + i / 4 * group_threads * sizeof(Quad), run + i, barrier);
      }
    }
  }

  /// For owners only.
  GPUPERF_DEVICE static void receive(int slice, float (&sums)[count]) {
    Barrier(control().parts_arrived).wait(0);
    GPUPERF_UNROLL
    for (int i = 0; i < count * Config::splits; i += 4) {
      add_quad(sums + i % count, slot(i / count, slice)[i % count / 4 * group_threads]);
    }
  }

 private:
  GPUPERF_DEVICE static Quad* slot(int sender, int slice) {
    auto* parts = reinterpret_cast<Quad*>(dynamic_shared_memory<char>() + shared_layout<Config>().parts);
    const int run = sender * (Config::X::tile / group_rows) + slice;
    return parts + run * (count / 4) * group_threads + threadIdx.x % group_threads;
  }
};

/// Stream-K: the block with a tile's first step finishes it. Each of the others, for which the tile is its first work,
/// leaves its sums in the workspace and raises a flag for each warp.
template <class Config>
class StreamReduction {
 public:
  GPUPERF_DEVICE explicit StreamReduction(const HopperArguments& args) : args_(args) {}

  template <int Slices, int Count>
  GPUPERF_DEVICE void hand_over(const float (&sums)[Slices][Count]) const {
    const u32 position = Schedule<Config>::position(args_);
    Quad* quads = partials<Slices * Count>(position);
    GPUPERF_UNROLL
    for (int i = 0; i < Slices * Count; i += 4) quads[i / 4 * 32] = quad_of(&sums[i / Count][i % Count]);
    __syncwarp();
    if (lane_index() == 0)
      asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(flag(position)), "l"(raised) : "memory");
  }

  template <int Slices, int Count>
  GPUPERF_DEVICE void collect(const Work& work, float (&sums)[Slices][Count]) const {
    u32 position = Schedule<Config>::position(args_);
    for (u32 step = work.end_step; step < args_.steps.value; step += args_.streamed_steps_per_cluster) {
      ++position;
      u64 value = 0;
      while (value != raised)
        asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(flag(position)) : "memory");
      __syncwarp();
      if (lane_index() == 0) *flag(position) = 0;
      const Quad* quads = partials<Slices * Count>(position);
      GPUPERF_UNROLL
      for (int i = 0; i < Slices * Count; i += 4) add_quad(&sums[i / Count][i % Count], quads[i / 4 * 32]);
    }
  }

 private:
  /// Signalling NaNs, which no arithmetic leaves behind. Any other content is a lowered flag, and readers lower it
  /// again, so the workspace needs no clearing.
  static constexpr u64 raised = 0x7FA5'7D3C'FF9B'FC61;

  GPUPERF_DEVICE u32 warp_slot(u32 position) const {
    const u32 block = position * ClusterPlace::of<Config>(args_).blocks + rank_in_cluster();
    return block * Config::groups * 4 + threadIdx.x / 32;
  }
  GPUPERF_DEVICE u64* flag(u32 position) const {
    return reinterpret_cast<u64*>(in_global_memory(args_.gemm.workspace) + args_.flags_offset) + warp_slot(position);
  }
  template <int SumsPerThread>
  GPUPERF_DEVICE Quad* partials(u32 position) const {
    return reinterpret_cast<Quad*>(in_global_memory(args_.gemm.workspace) + args_.gemm.partials_offset) +
           warp_slot(position) * (SumsPerThread / 4 * 32) + lane_index();
  }

  const HopperArguments& args_;
};

}  // namespace gpuperf::kernels
