#pragma once

// The main loop of a consumer warpgroup for f32. Config::wgmma_bf16 and wgmma_repair are generated as Config::wgmma
// is.

#include "kernels/gemm/mainloop/emulation/repair.cuh"
#include "kernels/gemm/mainloop/hopper/consumer.cuh"

namespace gpuperf::kernels {

/// The stage of a work's last step, which its warps keep from the producers until they know that they need no repair.
/// `released` is called when they give it up.
template <class Config, class Released>
struct HeldStage {
  using Y = Operand<float, Config::Y::mma, Config::Y::k_major, Config::Y::vector, Config::repair_columns>;
  static constexpr int threads = Config::warpgroups * group_threads;
  static constexpr int buffers = traits_of(Y::mma).smem_tiles;
  static constexpr int barrier = 7;  ///< Past those of the storing and the producer warpgroups.

  const StageDescriptors<Config>& stages;
  const Pipeline<Config>& pipeline;
  Released released;

  GPUPERF_DEVICE char* x_smem() const { return pipeline.x_smem(); }
  GPUPERF_DEVICE char* y_smem() const { return pipeline.y_smem(); }
  GPUPERF_DEVICE static void publish() { fence_shared_memory(); }

  template <int Count>
  GPUPERF_DEVICE void start(int buffer, float (&part)[1][Count]) const {
    const auto x = stages.x(pipeline.stage()).smem_tile(buffer);
    const auto y = SmemDescriptor<Y>(y_smem(), 0).smem_tile(buffer);
    bool adds = false;
    begin_wgmma();
    for_each_bf16_product([&](int x_k, int y_k) {
      Config::wgmma_repair(part[0], x.at(0, x_k), y.at(0, y_k), adds);
      adds = true;
    });
    commit_wgmma();
  }

  template <int Count>
  GPUPERF_DEVICE static void finish(float (&part)[1][Count]) {
    wait_for_wgmma<0>();
    pin_after_wait(part[0]);
  }

  GPUPERF_DEVICE void release() const {
    fence_shared_memory();
    sync_threads(barrier, threads);  // a warp's would do, but racecheck cannot follow that
    pipeline.release(pipeline.stage());
    released();
  }
};

template <class Config>
using GroupsGuard = LossGuard<Config, Config::warpgroups * group_threads>;

/// Two warpgroups issue their wgmma in turn. Left alone they may fall into step, and both promote while the tensor
/// cores idle. Three never do, and with producers the tensor cores have time to spare.
template <class Config>
class WgmmaOrder {
 public:
  GPUPERF_DEVICE static void start() {
    if (is_used && group() == 1) pass_turn();
  }
  GPUPERF_DEVICE static void wait_for_turn() {
    if constexpr (is_used) sync_threads(first_barrier + group(), 2 * group_threads);
  }
  GPUPERF_DEVICE static void pass_turn() {
    if constexpr (is_used) arrive_at_barrier(first_barrier + 1 - group(), 2 * group_threads);
  }
  /// Takes the turn that is left over.
  GPUPERF_DEVICE static void finish() {
    if (is_used && group() == 0) wait_for_turn();
  }

 private:
  static constexpr bool is_used =
      is_emulated<typename Config::X> && Config::warpgroups == 2 && Config::producer_groups == 0;
  static constexpr int first_barrier = 8;

  GPUPERF_DEVICE static int group() { return static_cast<int>(threadIdx.x / group_threads); }
};

/// Multiplies the pipeline's stage in parts of `Depth` k. `issue` starts the products of one, and `promote_part` gets
/// it when they are done, each with its first k. `releases` is called while the last are under way, and says whether to
/// release the stage after them.
template <int Depth, class Config, class Issue, class Releases, class Promote>
GPUPERF_DEVICE void multiply_in_parts(const Pipeline<Config>& pipeline, Issue issue, Releases releases,
                                      Promote promote_part) {
  GPUPERF_UNROLL
  for (int first_k = 0; first_k < wgmma_step_depth; first_k += Depth) {
    const bool is_last = first_k + Depth == wgmma_step_depth;
    float part[Config::Y::tile / 2];
    WgmmaOrder<Config>::wait_for_turn();
    begin_wgmma();
    issue(part, first_k);
    commit_wgmma();
    WgmmaOrder<Config>::pass_turn();
    const bool is_released = is_last && releases();
    wait_for_wgmma<0>();
    pin_after_wait(part);
    if (is_last && Config::note_places == 2) pipeline.release(pipeline.stage(), is_released);
    promote_part(part, first_k);
    if (is_last && Config::note_places == 1) {
      fence_shared_memory();
      pipeline.release(pipeline.stage(), is_released);
    }
  }
}

/// Which products of a stage's first and second tiles of X and Y are wanted.
enum class Products : int { firsts, mixed, firsts_and_mixed, all };

/// Starts them for `Depth` of k, the small ones first.
template <int Depth, Products Wanted, class Config, class Wgmma>
GPUPERF_DEVICE void issue_products(const StageDescriptors<Config>& stages, int stage, int first_k, Wgmma wgmma) {
  // Descriptors that are not in scalar registers make each wgmma wait for the one before.
  const int uniform_stage = same_in_warp(stage);
  const auto x = stages.x(uniform_stage);
  const auto y = stages.y(uniform_stage);
  GPUPERF_UNROLL
  for (int k = first_k; Wanted != Products::firsts && k < first_k + Depth; k += wgmma_depth) {
    wgmma(x.smem_tile(1).at(0, k), y.at(0, k), k > first_k);
    wgmma(x.at(0, k), y.smem_tile(1).at(0, k), true);
    if constexpr (Wanted == Products::all) wgmma(x.smem_tile(1).at(0, k), y.smem_tile(1).at(0, k), true);
  }
  GPUPERF_UNROLL
  for (int k = first_k; Wanted != Products::mixed && k < first_k + Depth; k += wgmma_depth)
    wgmma(x.at(0, k), y.at(0, k), Wanted != Products::firsts || k > first_k);
}

template <class Config>
GPUPERF_DEVICE StepNotes notes_of(const Pipeline<Config>& pipeline) {
  return {shared_address(pipeline.x_note()), shared_address(pipeline.y_note())};
}

/// Adds the work's steps, and ends at the last one's stage. That is not released if the guard is needed.
template <class Config, int Count>
GPUPERF_DEVICE void add_scaled_steps(const Work& work, int first_row, const StageDescriptors<Config>& stages,
                                     Pipeline<Config>& pipeline, GroupsGuard<Config>& guard,
                                     float (&accumulators)[Count]) {
  using Part = float[Count];
  constexpr Products products = Config::X::mma == Mma::f16x3 ? Products::firsts_and_mixed : Products::firsts;
  int step = work.first_step;
  const auto issue = [&](Part& part, int first_k) {
    issue_products<Config::promote_depth, products>(stages, pipeline.stage(), first_k,
                                                    [&](u64 x, u64 y, bool adds) { Config::wgmma(part, x, y, adds); });
  };
  const auto releases = [&] { return step + 1 < work.end_step || !guard.is_needed(); };
  // The usual steps have a loop to themselves, so that the rest does not disturb how it is compiled.
  for (;; pipeline.advance()) {
    GPUPERF_NO_UNROLL
    for (;; pipeline.advance()) {
      pipeline.wait_until_full();
      const float scale = notes_of(pipeline).common_scale();
      const u32 is_dense = notes_of(pipeline).is_dense();
      if (__builtin_expect(scale == 0, 0)) break;
      multiply_in_parts<Config::promote_depth>(pipeline, issue, releases, [&](const Part& part, int first_k) {
        promote(part, scale, is_dense * truncated_units<Config>(step, first_k), accumulators);
      });
      if (++step == work.end_step) return;
    }
    const auto tally = [&] {
      guard.add_step(notes_of(pipeline));
      return releases();
    };
    multiply_in_parts<Config::promote_depth>(pipeline, issue, tally, [&](const Part& part, int /*first_k*/) {
      promote_by_rows(part, notes_of(pipeline), {first_row, 0}, 0, accumulators);
    });
    if (++step == work.end_step) return;
  }
}

/// As add_scaled_steps, for operands that repack.cuh has cut into three pieces. Each step takes two stages, which have
/// the first piece with the second, and with the third.
template <class Config, int Count>
GPUPERF_DEVICE void add_repacked_steps(const Work& work, const StageDescriptors<Config>& stages,
                                       Pipeline<Config>& pipeline, GroupsGuard<Config>& guard,
                                       float (&accumulators)[Count]) {
  using Part = float[Count];
  constexpr int leading_depth = 32;
  const auto wgmma_into = [](Part& part) {
    return [&part](u64 x, u64 y, bool adds) { Config::wgmma_bf16(part, x, y, adds); };
  };
  u32 lost_bits = 0;
  GPUPERF_NO_UNROLL
  for (int step = work.first_step;; pipeline.advance()) {
    pipeline.wait_until_full();
    const PiecesHeader x = StepNotes::pieces_header(notes_of(pipeline).x);
    const PiecesHeader y = StepNotes::pieces_header(notes_of(pipeline).y);
    const auto promote_part = [&](const Part& part, int /*first_k*/) {
      promote(part, x.scale * y.scale, 0, accumulators);
    };
    lost_bits |= x.lost_bits | y.lost_bits;
    multiply_in_parts<leading_depth>(
        pipeline,
        [&](Part& part, int k) {
          issue_products<leading_depth, Products::all>(stages, pipeline.stage(), k, wgmma_into(part));
        },
        [] { return true; }, promote_part);
    pipeline.advance();
    pipeline.wait_until_full();
    ++step;
    multiply_in_parts<wgmma_step_depth>(
        pipeline,
        [&](Part& part, int k) {
          issue_products<wgmma_step_depth, Products::mixed>(stages, pipeline.stage(), k, wgmma_into(part));
        },
        [&] { return step < work.end_step; }, promote_part);
    if (step == work.end_step) break;
  }
  guard.assume(worst_bf16_loss(lost_bits != 0, work.end_step - work.first_step));
}

/// `first_row` is this warp's. `done_with_stages` is called when that is so.
template <class Config, int Count, class Done>
GPUPERF_DEVICE void multiply_floats(const PackArguments& args, const Work& work, int first_row, bool is_repacked,
                                    const StageDescriptors<Config>& stages, Pipeline<Config>& pipeline,
                                    float (&accumulators)[1][Count], Done done_with_stages) {
  GroupsGuard<Config> guard;
  clear(accumulators);
  if (__builtin_expect(!is_repacked, 1)) {
    add_scaled_steps(work, first_row, stages, pipeline, guard, accumulators[0]);
  } else if constexpr (Config::may_repack) {
    add_repacked_steps(work, stages, pipeline, guard, accumulators[0]);
  }
  if (__builtin_expect(guard.is_needed(), 0)) {
    repair(Originals<Config>(args.gemm, work.tile, work.first_step, work.end_step), {first_row, 0},
           args.emulation.tolerance, HeldStage<Config, Done>{stages, pipeline, done_with_stages}, guard, accumulators);
  } else {
    done_with_stages();
  }
  pipeline.advance();
}

}  // namespace gpuperf::kernels
