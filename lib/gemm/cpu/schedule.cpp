// Cuts a problem into regions and hands them to threads.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "base/parallel.hpp"
#include "gemm/cpu/region.hpp"
#include "gemm/problem.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::gemm::cpu {
namespace {

constexpr Index cache_line_bytes = 64;
/// Bounds the memory for sums that are kept apart. B is packed once for this many rows, which is seldom enough.
constexpr Index most_region_rows = 2048;

struct Schedule {
  Blocking blocking;
  Index m = 0;  ///< After any swap of the operands.
  Index n = 0;
  Index region_rows = 0;
  Index region_columns = 0;
  Index regions_down = 0;
  Index regions_across = 0;
  Index workers = 0;
  Index packed_a_bytes = 0;
  Index packed_b_bytes = 0;
  Index sums_bytes = 0;

  Index scratch_bytes() const { return packed_a_bytes + packed_b_bytes + sums_bytes; }
  std::size_t workspace_bytes() const { return workers * scratch_bytes() + cache_line_bytes; }
};

/// The size, a multiple of `unit`, of the fewest equal pieces of `total` that are within about `most`.
Index even_piece(Index total, Index most, Index unit) {
  return round_up(divide_rounding_up(total, divide_rounding_up(total, most)), unit);
}

/// Regions are as large and as square as they can be while every thread gets an equal share.
void choose_regions(Schedule& s, const CpuKernel& kernel, Index batch) {
  const Index threads = std::min<Index>(kernel.threads, static_cast<Index>(core_count()));
  const Index tiles_down = divide_rounding_up(s.m, s.blocking.tile_rows);
  const Index tiles_across = divide_rounding_up(s.n, s.blocking.tile_columns);
  Index down = divide_rounding_up(s.m, most_region_rows);
  Index across = std::min(divide_rounding_up(s.n, kernel.block_n), tiles_across);
  const auto is_uneven = [&] { return batch * down * across < 8 * threads && batch * down * across % threads != 0; };
  while (is_uneven() && (down < tiles_down || across < tiles_across)) {
    const bool cut_rows = across == tiles_across || (down < tiles_down && s.m * across >= s.n * down);
    ++(cut_rows ? down : across);
  }
  s.region_rows = divide_rounding_up(tiles_down, down) * s.blocking.tile_rows;
  s.region_columns = divide_rounding_up(tiles_across, across) * s.blocking.tile_columns;
  s.regions_down = divide_rounding_up(s.m, s.region_rows);
  s.regions_across = divide_rounding_up(s.n, s.region_columns);
  s.workers = std::min(threads, batch * s.regions_down * s.regions_across);
}

/// For a problem with something in D.
Schedule make_schedule(const CpuKernel& kernel, const Problem& problem) {
  const bool swaps = kernel.swap_operands;
  const Index sum_bytes = sum_bytes_of(problem);
  Schedule s{.m = swaps ? problem.n : problem.m, .n = swaps ? problem.m : problem.n};
  Blocking& blocking = s.blocking;
  blocking.tile_rows = vector_unit(kernel.instruction_set).vector_bytes / sum_bytes * kernel.tile_vectors;
  blocking.tile_columns = kernel.tile_columns;
  blocking.pack_a = packs_a(kernel, problem);
  blocking.pack_b = packs_b(kernel, problem);
  blocking.sums_apart = widens_elements(problem) || swaps;

  choose_regions(s, kernel, problem.batch);
  blocking.block_m = even_piece(s.region_rows, kernel.block_m, blocking.tile_rows);
  blocking.block_k = even_piece(std::max<Index>(problem.k, 1), kernel.block_k, 16);

  const auto bytes_for = [&](Index sums) { return round_up(sums * sum_bytes, cache_line_bytes); };
  s.packed_a_bytes = bytes_for((blocking.pack_a ? blocking.block_m : blocking.tile_rows) * blocking.block_k);
  const Index packed_columns = round_up(s.region_columns, blocking.tile_columns * tiles_in_panel_of_b);
  s.packed_b_bytes = blocking.pack_b ? bytes_for(packed_columns * packed_column_step(blocking.block_k)) : 0;
  const bool carries_sums = blocking.sums_apart && problem.k > blocking.block_k;
  s.sums_bytes =
      bytes_for(carries_sums ? s.region_rows * s.region_columns : blocking.tile_rows * blocking.tile_columns);
  return s;
}

template <class Element, class Void>
View<Element> view_of_entry(Void* operand, const Problem& problem, Layout layout, bool transposed, Index entry) {
  Element* data = problem.batching == Batching::pointers ? static_cast<Element* const*>(operand)[entry]
                                                         : static_cast<Element*>(operand) + entry * layout.stride;
  const View<Element> stored{data, 1, layout.ld};
  return transposed ? stored.transposed() : stored;
}

/// One batch entry as a single region. Matrices that the problem does not read are left null.
template <class Element>
Region<Element> whole_entry(const Problem& p, const Operands& operands, Index entry, bool swap_operands) {
  const auto input = [&](const void* operand, bool is_read, Layout layout, bool transposed) {
    return is_read ? view_of_entry<const Element>(operand, p, layout, transposed != swap_operands, entry)
                   : View<const Element>{};
  };
  const View<const Element> a = input(operands.a, p.k != 0, p.a, p.transpose_a);
  const View<const Element> b = input(operands.b, p.k != 0, p.b, p.transpose_b);
  const View<const Element> c = input(operands.c, p.beta != 0, p.c, false);
  const View<Element> d = view_of_entry<Element>(operands.d, p, p.d, swap_operands, entry);
  if (swap_operands) return {b, a, c, d, p.n, p.m, p.k, p.alpha, p.beta};
  return {a, b, c, d, p.m, p.n, p.k, p.alpha, p.beta};
}

template <class Element>
void narrow_to_region(Region<Element>& region, const Schedule& s, Index index) {
  const Index row = index % s.regions_down * s.region_rows;
  const Index column = index / s.regions_down * s.region_columns;
  region.a = region.a.from(row, 0);
  region.b = region.b.from(0, column);
  region.c = region.c.from(row, column);
  region.d = region.d.from(row, column);
  region.m = std::min(s.region_rows, s.m - row);
  region.n = std::min(s.region_columns, s.n - column);
}

const RegionFunctions& functions_for([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return avx512_functions;
  if (set == InstructionSet::avx2) return avx2_functions;
#endif
  return portable_functions;
}

template <class Element>
void run_schedule(const Schedule& s, const CpuKernel& kernel, const Problem& problem, const Operands& operands,
                  std::byte* memory) {
  const auto compute = std::get<ComputeRegion<Element>>(functions_for(kernel.instruction_set));
  const Index regions_in_entry = s.regions_down * s.regions_across;
  const auto compute_regions = [&](Index first, Index last, const Scratch& scratch) {
    for (Index index = first; index < last; ++index) {
      // Tiny batch entries take no longer than the divisions would.
      const Index entry = regions_in_entry == 1 ? index : index / regions_in_entry;
      Region<Element> region = whole_entry<Element>(problem, operands, entry, kernel.swap_operands);
      if (regions_in_entry > 1) narrow_to_region(region, s, index % regions_in_entry);
      compute(region, s.blocking, scratch);
    }
  };
  // Regions are claimed in runs: few enough that claiming is cheap, and enough that a slow core holds up little.
  const Index count = problem.batch * regions_in_entry;
  const Index run_length = divide_rounding_up(count, s.workers * 16);
  std::atomic<Index> next = 0;
  const auto work = [&](std::size_t worker) {
    std::byte* own = memory + worker * s.scratch_bytes();
    const Scratch scratch{own, own + s.packed_a_bytes, own + s.packed_a_bytes + s.packed_b_bytes};
    if (s.workers == 1) return compute_regions(0, count, scratch);
    for (Index first = 0; (first = next.fetch_add(run_length)) < count;)
      compute_regions(first, std::min(first + run_length, count), scratch);
  };
  if (s.workers == 1) return work(0);
  parallel_for(s.workers, std::ref(work));
}

}  // namespace

std::size_t workspace_bytes(const CpuKernel& kernel, const Problem& problem) {
  return has_empty_output(problem) ? 0 : make_schedule(kernel, problem).workspace_bytes();
}

void run(const CpuKernel& kernel, const Problem& problem, const Operands& operands, std::span<std::byte> workspace) {
  if (!can_run(kernel))
    throw MachineError(fmt::format("this CPU cannot run the kernel {}; tune on this machine", name_of(kernel)));
  if (has_empty_output(problem)) return;
  const Schedule schedule = make_schedule(kernel, problem);
  if (workspace.size() < schedule.workspace_bytes()) {
    throw InputError(fmt::format("the workspace has {} bytes, and {} needs {}", workspace.size(), name_of(kernel),
                                 schedule.workspace_bytes()));
  }
  void* memory = workspace.data();
  std::size_t space = workspace.size();
  std::align(cache_line_bytes, 1, memory, space);
  with_element_type(problem.type, [&]<class Element>(Element) {
    run_schedule<Element>(schedule, kernel, problem, operands, static_cast<std::byte*>(memory));
  });
}

}  // namespace gpuperf::gemm::cpu
