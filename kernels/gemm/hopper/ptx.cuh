#pragma once

// Hopper's barriers, clusters, copy engine and warpgroup instructions.

#include "kernels/gemm/hopper/layout.hpp"
#include "kernels/gemm/tensor/ptx.cuh"

namespace gpuperf::kernels {

/// True in one lane of the warp.
GPUPERF_DEVICE bool elect_lane() {
  int elected;
  asm volatile("{.reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.b32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

GPUPERF_DEVICE int rank_in_cluster() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

GPUPERF_DEVICE u32 cluster_index() {
  u32 index;
  asm("mov.u32 %0, %%clusterid.x;" : "=r"(index));
  return index;
}

/// Also makes freshly initialised barriers visible to the other blocks.
GPUPERF_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

/// The same place in the shared memory of another block of the cluster.
GPUPERF_DEVICE u32 in_block(u32 address, int rank) {
  u32 remote;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
  return remote;
}

/// Orders this thread's loads and stores in shared memory before what the copy engine or wgmma does there next.
/// An arrival on a barrier does not: it can overtake a load that is still queued.
GPUPERF_DEVICE void fence_shared_memory() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// An mbarrier. A phase ends when all arrivals and all expected bytes have come.
struct Barrier {
  u32 address;

  GPUPERF_DEVICE explicit Barrier(const u64& word) : address(shared_address(&word)) {}

  GPUPERF_DEVICE void initialise(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }
  GPUPERF_DEVICE static void publish_initialisation() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  GPUPERF_DEVICE void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }
  GPUPERF_DEVICE void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }
  /// Waits for the end of the phase with this parity. On a new barrier, parity 1 counts as ended.
  GPUPERF_DEVICE void wait(u32 parity) const {
    asm volatile(
        "{.reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again;}" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

/// Predicated, since a branch would cost the main loop more than the arrival.
GPUPERF_DEVICE void arrive_in_cluster_if(bool wanted, u32 remote_barrier) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0];}" ::"r"(remote_barrier),
      "r"(wanted ? 1 : 0)
      : "memory");
}

/// Writes 16 bytes to another block's shared memory, and counts them on a barrier there.
GPUPERF_DEVICE void send_to_block(u32 remote_address, const Vector<u32, 4>& words, u32 remote_barrier) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
                   remote_address),
               "r"(words.at[0]), "r"(words.at[1]), "r"(words.at[2]), "r"(words.at[3]), "r"(remote_barrier)
               : "memory");
}

/// A matrix as the copy engine sees it.
struct MappedMatrix {
  const TensorMap* map;
  u32 low;
  u32 high;

  GPUPERF_DEVICE MappedMatrix(const TensorMap& tensor_map, const Matrix& matrix, const void* entry) : map(&tensor_map) {
    const u64 distance = reinterpret_cast<u64>(entry) - reinterpret_cast<u64>(matrix.address) / 16 * 16;
    low = static_cast<u32>(distance / 16) & 0x7FFFFFFF;
    high = static_cast<u32>(distance >> 35);
  }

  GPUPERF_DEVICE void load_box(u32 to, int inner, int outer, Barrier barrier) const {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4, %5}], "
        "[%6];" ::"r"(to),
        "l"(map), "r"(inner), "r"(outer), "r"(low), "r"(high), "r"(barrier.address)
        : "memory");
  }
  GPUPERF_DEVICE void multicast_box(u32 to, int inner, int outer, Barrier barrier, u16 blocks) const {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], "
        "[%1, {%2, %3, %4, %5}], [%6], %7;" ::"r"(to),
        "l"(map), "r"(inner), "r"(outer), "r"(low), "r"(high), "r"(barrier.address), "h"(blocks)
        : "memory");
  }
  GPUPERF_DEVICE void store_box(u32 from, int inner, int outer) const {
    asm volatile("cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];" ::"l"(map),
                 "r"(inner), "r"(outer), "r"(low), "r"(high), "r"(from)
                 : "memory");
  }
};

GPUPERF_DEVICE void prefetch_map(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

GPUPERF_DEVICE void load_bytes(u32 to, const void* from, int bytes, Barrier barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
               "l"(from), "r"(bytes), "r"(barrier.address)
               : "memory");
}

GPUPERF_DEVICE void multicast_bytes(u32 to, const void* from, int bytes, Barrier barrier, u16 blocks) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], "
      "%4;" ::"r"(to),
      "l"(from), "r"(bytes), "r"(barrier.address), "h"(blocks)
      : "memory");
}

GPUPERF_DEVICE void commit_box_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until all but the latest few groups of stores have read their shared memory.
template <int MayRemain>
GPUPERF_DEVICE void wait_for_box_reads() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(MayRemain) : "memory");
}

/// Writes two 8 x 8 matrices of 16-bit elements. Lane i gives the address of line i.
template <bool Transposed>
GPUPERF_DEVICE void store_matrices(u32 line_address, u32 first, u32 second) {
  if constexpr (Transposed) {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(line_address), "r"(first),
                 "r"(second));
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(line_address), "r"(first),
                 "r"(second));
  }
}

/// Warpgroups trade registers through a pool. All threads of one call these together.
template <int Count>
GPUPERF_DEVICE void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
GPUPERF_DEVICE void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

GPUPERF_DEVICE void begin_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
GPUPERF_DEVICE void commit_wgmma() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int MayRemain>
GPUPERF_DEVICE void wait_for_wgmma() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(MayRemain) : "memory");
}

/// wgmma writes its sums later than the compiler thinks. This keeps their uses behind the wait.
template <int Count>
GPUPERF_DEVICE void pin_after_wait(float (&sums)[Count]) {
  GPUPERF_UNROLL
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

}  // namespace gpuperf::kernels
