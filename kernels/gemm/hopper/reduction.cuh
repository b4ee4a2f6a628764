#pragma once

// Adding up a tile whose k was shared between blocks. The order is fixed, so the bits are the same every time.

#include "kernels/gemm/hopper/pipeline.cuh"

namespace gpuperf::kernels {

/// The sums that one instruction moves.
template <class Sum>
struct alignas(16) Packet {
  static constexpr int count = 16 / sizeof(Sum);
  Sum at[count];

  GPUPERF_DEVICE static Packet of(const Sum* sums) {
    Packet packet;
    GPUPERF_UNROLL
    for (int i = 0; i < count; ++i) packet.at[i] = sums[i];
    return packet;
  }

  GPUPERF_DEVICE void add_to(Sum* sums) const {
    const Packet loaded = *this;
    GPUPERF_UNROLL
    for (int i = 0; i < count; ++i) sums[i] += loaded.at[i];
  }
};

/// Split-K inside a cluster: every block sends each run of columns to its owner's shared memory.
template <class Config>
struct ClusterReduction {
  using Sum = SumOf<typename Config::Element>;
  static constexpr int columns = columns_per_owner(Config::Y::tile, Config::splits);
  static constexpr int owners = Config::Y::tile / columns;
  static constexpr int count = columns / 2;  ///< An owning thread's sums in each slice of 64 rows.

  /// `slice` counts the tile's runs of 64 rows.
  GPUPERF_DEVICE static void send(int slice, const Sum (&sums)[Config::Y::tile / 2]) {
    GPUPERF_UNROLL
    for (int owner = 0; owner < owners; ++owner) {
      const u32 barrier = in_block(Barrier(control().parts_arrived).address, owner);
      const u32 first = in_block(shared_address(slot(rank_in_cluster(), slice)), owner);
      const auto packet = [&](int i) { return Packet<Sum>::of(sums + owner * count + i * Packet<Sum>::count); };
      // The path between processors is slow, even back to the same one.
      if (owner == rank_in_cluster()) {
        GPUPERF_UNROLL
        for (int i = 0; i < packets; ++i) slot(owner, slice)[i * group_threads] = packet(i);
      } else {
        GPUPERF_UNROLL
        for (int i = 0; i < packets; ++i)
          send_to_block(first + i * group_threads * sizeof(Packet<Sum>), bit_cast<Vector<u32, 4>>(packet(i)), barrier);
      }
    }
  }

  /// For owners only.
  GPUPERF_DEVICE static void receive(int slice, Sum (&sums)[count]) {
    Barrier(control().parts_arrived).wait(0);
    GPUPERF_UNROLL
    for (int i = 0; i < packets * Config::splits; ++i) {
      slot(i / packets, slice)[i % packets * group_threads].add_to(sums + i % packets * Packet<Sum>::count);
    }
  }

 private:
  static constexpr int packets = count / Packet<Sum>::count;

  GPUPERF_DEVICE static Packet<Sum>* slot(int sender, int slice) {
    auto* parts = reinterpret_cast<Packet<Sum>*>(dynamic_shared_memory<char>() + shared_layout<Config>().parts);
    const int run = sender * (Config::X::tile / group_rows) + slice;
    return parts + run * packets * group_threads + threadIdx.x % group_threads;
  }
};

/// Stream-K: the block with a tile's first step finishes it. Each of the others, for which the tile is its first work,
/// leaves its sums in the workspace and raises a flag for each warp.
template <class Config>
class StreamReduction {
  using Sum = SumOf<typename Config::Element>;
  static constexpr int packet_sums = Packet<Sum>::count;

 public:
  GPUPERF_DEVICE explicit StreamReduction(const HopperArguments& args) : args_(args) {}

  template <int Slices, int Count>
  GPUPERF_DEVICE void hand_over(const Sum (&sums)[Slices][Count]) const {
    const u32 position = Schedule<Config>::position(args_);
    Packet<Sum>* packets = partials<Slices * Count>(position);
    GPUPERF_UNROLL
    for (int i = 0; i < Slices * Count; i += packet_sums)
      packets[i / packet_sums * 32] = Packet<Sum>::of(&sums[i / Count][i % Count]);
    __syncwarp();
    if (lane_index() == 0)
      asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(flag(position)), "l"(raised) : "memory");
  }

  template <int Slices, int Count>
  GPUPERF_DEVICE void collect(const Work& work, Sum (&sums)[Slices][Count]) const {
    u32 position = Schedule<Config>::position(args_);
    for (u32 step = work.end_step; step < args_.steps.value; step += args_.streamed_steps_per_cluster) {
      ++position;
      u64 value = 0;
      while (value != raised)
        asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(flag(position)) : "memory");
      __syncwarp();
      if (lane_index() == 0) *flag(position) = 0;
      const Packet<Sum>* packets = partials<Slices * Count>(position);
      GPUPERF_UNROLL
      for (int i = 0; i < Slices * Count; i += packet_sums)
        packets[i / packet_sums * 32].add_to(&sums[i / Count][i % Count]);
    }
  }

 private:
  /// A signalling NaN in f64, and in f32 by its low word, which no arithmetic leaves behind. Any other content is a
  /// lowered flag, and readers lower it again, so the workspace needs no clearing.
  static constexpr u64 raised = 0x7FF5'7D3C'FF9B'FC61;

  GPUPERF_DEVICE u32 warp_slot(u32 position) const {
    const u32 block = position * ClusterPlace::of<Config>(args_).blocks + rank_in_cluster();
    return block * Config::groups * 4 + threadIdx.x / 32;
  }
  GPUPERF_DEVICE u64* flag(u32 position) const {
    return reinterpret_cast<u64*>(in_global_memory(args_.gemm.workspace) + args_.flags_offset) + warp_slot(position);
  }
  template <int SumsPerThread>
  GPUPERF_DEVICE Packet<Sum>* partials(u32 position) const {
    return reinterpret_cast<Packet<Sum>*>(in_global_memory(args_.gemm.workspace) + args_.gemm.partials_offset) +
           warp_slot(position) * (SumsPerThread / packet_sums * 32) + lane_index();
  }

  const HopperArguments& args_;
};

}  // namespace gpuperf::kernels
