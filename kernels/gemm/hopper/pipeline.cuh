#pragma once

// The ring of stages between the loading role and the multiplying role.

#include "kernels/gemm/hopper/pack.cuh"
#include "kernels/gemm/hopper/schedule.cuh"

namespace gpuperf::kernels {

GPUPERF_DEVICE Control& control() { return *dynamic_shared_memory<Control>(); }

template <class Config>
GPUPERF_DEVICE constexpr SharedLayout shared_layout() {
  return SharedLayout::of(Config::X::tile, Config::Y::tile, Config::splits,
                          Config::slabs * Config::groups * Config::teams);
}

/// One role's position in the ring. A stage is full when its tiles have arrived, and empty when every multiplying
/// warp of every block that shares them is done with it.
template <class Config>
class Pipeline {
 public:
  static constexpr int x_bytes = bytes_of<typename Config::X>().stage;
  static constexpr int stage_bytes = x_bytes + bytes_of<typename Config::Y>().stage;
  static constexpr bool uses_copy_engine = Config::feed_x != Feed::threads || Config::feed_y != Feed::threads;

  GPUPERF_DEVICE explicit Pipeline(const HopperArguments& args)
      : stages_(args.stages), sharing_blocks_(ClusterPlace::of<Config>(args).blocks) {}

  GPUPERF_DEVICE void initialise(int stage) const {
    Barrier(control().full[stage]).initialise((uses_copy_engine ? 1 : 0) + (Config::loaders > 0 ? 4 : 0));
    Barrier(control().empty[stage]).initialise(4 * Config::groups * sharing_blocks_);
  }

  GPUPERF_DEVICE int stage() const { return stage_; }
  GPUPERF_DEVICE char* x_images() const {
    return dynamic_shared_memory<char>() + shared_layout<Config>().stages + stage_ * stage_bytes;
  }
  GPUPERF_DEVICE char* y_images() const { return x_images() + x_bytes; }
  GPUPERF_DEVICE SplitNote* notes() const { return control().notes[stage_]; }
  GPUPERF_DEVICE Barrier full() const { return Barrier(control().full[stage_]); }

  GPUPERF_DEVICE void wait_until_full() const { full().wait(parity_); }
  GPUPERF_DEVICE void wait_until_empty() const { Barrier(control().empty[stage_]).wait(parity_ ^ 1); }

  /// Called by every thread of a multiplying warp.
  GPUPERF_DEVICE void release(int stage) const {
    const Barrier empty(control().empty[stage]);
    if (lane_index() >= sharing_blocks_) return;
    if (sharing_blocks_ > 1) {
      empty.arrive_in_block(lane_index());
    } else {
      empty.arrive();
    }
  }

  GPUPERF_DEVICE void advance() {
    if (++stage_ < stages_) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  GPUPERF_DEVICE void skip(u32 steps) {
    const u32 position = stage_ + steps;
    stage_ = static_cast<int>(position % stages_);
    parity_ ^= position / stages_ % 2;
  }

  /// A block must stay until the others have made their last arrivals on its barriers.
  GPUPERF_DEVICE void drain() {
    for (int i = 0; sharing_blocks_ > 1 && i < stages_; ++i, advance()) wait_until_empty();
  }

 private:
  int stages_;
  int sharing_blocks_;
  int stage_ = 0;
  u32 parity_ = 0;
};

}  // namespace gpuperf::kernels
