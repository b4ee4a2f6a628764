#include "gemm/check/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/integers.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::size_t guard_band_bytes = 64 << 10;
constexpr std::uint64_t row_salt = 1ULL << 61;
constexpr std::uint64_t column_salt = 1ULL << 62;
constexpr kernels::PatternAxis along_k{.step = 1};

/// Entries lie apart if they follow each other, or take turns within each column.
Layout without_overlap(Layout layout, Extent extent, const Problem& problem) {
  const std::int64_t span = span_elements(extent, layout.ld);
  const bool take_turns =
      layout.stride >= extent.rows && (problem.batch - 1) * layout.stride + extent.rows <= layout.ld;
  if (problem.batch > 1 && layout.stride < span && !take_turns)
    layout.stride += round_up(span, 16);  // keeps its alignment
  return layout;
}

Problem checkable(Problem problem, DataKind kind) {
  const auto moderate = [&](double scalar, double substitute) {
    const bool is_exact = kind != DataKind::whole_numbers || scalar == std::trunc(scalar);
    return scalar == 0 || (is_exact && std::abs(scalar) >= 0.25 && std::abs(scalar) <= 4) ? scalar : substitute;
  };
  problem.alpha = moderate(problem.alpha, 2);
  problem.beta = moderate(problem.beta, -3);
  if (problem.batching == Batching::pointers) return problem;
  if (problem.a.stride != 0) problem.a = without_overlap(problem.a, extent_of_a(problem), problem);
  if (problem.b.stride != 0) problem.b = without_overlap(problem.b, extent_of_b(problem), problem);
  if (!problem.in_place) problem.c = without_overlap(problem.c, extent_of_d(problem), problem);
  return problem;
}

}  // namespace

std::size_t Checker::bytes_needed(const Problem& problem) {
  return Placement(checkable(problem, DataKind::whole_numbers), guard_band_bytes).bytes();
}

Checker::Checker(Testbed& testbed, const Problem& problem, DataKind kind)
    : testbed_(testbed),
      kind_(kind),
      problem_(checkable(problem, kind)),
      placement_(problem_, guard_band_bytes),
      base_(testbed.operands.reserve(placement_.bytes())),
      reference_(problem_, kind) {
  // Summing in f16, as a vendor's hgemm does, loses about this much of a typical value.
  const double rough_tolerance =
      std::sqrt(reference_.mean_square_value) * (0.05 + 0.004 * std::sqrt(static_cast<double>(problem.k)));
  std::vector<kernels::Expectation> rough = reference_.expectations;
  for (kernels::Expectation& expectation : rough) expectation.tolerance += rough_tolerance;

  std::vector<std::byte> tables;
  const auto add_table = [&](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    const std::size_t offset = round_up(tables.size(), 16);
    tables.resize(offset + bytes.size());
    std::ranges::copy(bytes, tables.data() + offset);
    return offset;
  };
  const std::array offsets = {add_table(reference_.a_prototypes), add_table(reference_.b_prototypes),
                              add_table(reference_.c_table), add_table(reference_.expectations), add_table(rough)};
  std::byte* on_device = testbed.tables.reserve(tables.size());
  testbed.device.upload(on_device, tables.data(), tables.size());
  c_table_ = on_device + offsets[2];
  strict_ = reinterpret_cast<const kernels::Expectation*>(on_device + offsets[3]);
  rough_ = reinterpret_cast<const kernels::Expectation*>(on_device + offsets[4]);

  testbed.device.fill(base_, kernels::poison_byte, placement_.bytes());
  operands_ = placement_.bind(testbed.device, base_);
  const auto m_axis = class_axis(row_salt, placement_.a, problem.k);
  const auto n_axis = class_axis(column_salt, placement_.b, problem.k);
  const auto a =
      problem.transpose_a ? patterned(placement_.a, along_k, m_axis) : patterned(placement_.a, m_axis, along_k);
  const auto b =
      problem.transpose_b ? patterned(placement_.b, n_axis, along_k) : patterned(placement_.b, along_k, n_axis);
  testbed.passes.run(problem.type, kernels::FillFromTable{a, on_device + offsets[0]});
  testbed.passes.run(problem.type, kernels::FillFromTable{b, on_device + offsets[1]});
}

Verdict Checker::check(const Runnable& kernel) {
  Verdict verdict = run_and_inspect(kernel, strict_);
  if (!verdict.passed() || kind_ == DataKind::whole_numbers || kind_ == DataKind::hostile) return verdict;
  // A small D shows only a few of the table's values, so it is forgiven one that is as bad as the table's worst.
  const auto shown =
      static_cast<double>(std::min(problem_.m, reference_.classes) * std::min(problem_.n, reference_.classes));
  const double plain_square =
      reference_.plain_mean_square_error + reference_.plain_largest_square_error / std::max(shown, 1.0);
  const double limit = 2 * std::sqrt(plain_square / reference_.mean_square_value);
  if (verdict.relative_rms_error > limit) {
    verdict.failure = fmt::format("its relative RMS error is {:.2g}, and twice that of plain arithmetic is {:.2g}",
                                  verdict.relative_rms_error, limit);
  }
  return verdict;
}

Verdict Checker::check_roughly(const Runnable& kernel) { return run_and_inspect(kernel, rough_); }

Verdict Checker::run_and_inspect(const Runnable& kernel, const kernels::Expectation* expectations) {
  PassRunner& passes = testbed_.passes;
  const std::size_t used_bytes = round_up(kernel.workspace_bytes(), 256);
  std::byte* workspace = testbed_.workspace.reserve(used_bytes + guard_band_bytes);
  testbed_.device.fill(workspace, kernels::poison_byte, used_bytes + guard_band_bytes);
  if (problem_.beta != 0) passes.run(problem_.type, kernels::FillFromTable{like_d(placement_.c), c_table_});
  kernel.run(operands_, workspace, testbed_.stream);

  passes.run(problem_.type, kernels::InspectResult{like_d(placement_.d), expectations});
  const kernels::Tally in_d = passes.take_tally();
  const auto inspect_poison = [&](std::byte* first, std::size_t bytes) {
    passes.run(problem_.type,
               kernels::InspectPoison{reinterpret_cast<kernels::u64*>(first), static_cast<kernels::i64>(bytes / 8)});
  };
  inspect_poison(base_ + placement_.d.region_offset, placement_.d.region_bytes);
  inspect_poison(workspace + used_bytes, guard_band_bytes);
  const kernels::Tally outside = passes.take_tally();

  const double elements = static_cast<double>(problem_.m * problem_.n) * static_cast<double>(problem_.batch);
  if (in_d.faults > 0) {
    return {fmt::format("{} of {} elements are wrong or unwritten, the last at {}", in_d.faults, elements,
                        describe_element(in_d.last_fault_address))};
  }
  if (outside.faults > 0) return {"it writes outside D and its workspace"};
  return {.relative_rms_error =
              in_d.squared_error > 0 ? std::sqrt(in_d.squared_error / elements / reference_.mean_square_value) : 0};
}

kernels::PatternAxis Checker::class_axis(std::uint64_t salt, const Placement::Matrix& operand,
                                         std::int64_t step) const {
  return {salt, operand.layout.stride == 0 ? 0 : 1ULL << 31, reference_.classes, step};
}

kernels::PatternedMatrix Checker::patterned(const Placement::Matrix& matrix, kernels::PatternAxis rows,
                                            kernels::PatternAxis columns) const {
  const std::int64_t entries = matrix.layout.stride == 0 ? std::min<std::int64_t>(problem_.batch, 1) : problem_.batch;
  return {base_ + matrix.first_offset,
          matrix.layout.ld,
          matrix.layout.stride,
          matrix.extent.rows,
          matrix.extent.columns,
          entries,
          rows,
          columns};
}

kernels::PatternedMatrix Checker::like_d(const Placement::Matrix& matrix) const {
  return patterned(matrix, class_axis(row_salt, placement_.a, reference_.classes),
                   class_axis(column_salt, placement_.b, 1));
}

std::string Checker::describe_element(std::uint64_t address) const {
  const Layout& layout = placement_.d.layout;
  auto offset =
      static_cast<std::int64_t>(address - reinterpret_cast<std::uint64_t>(base_ + placement_.d.first_offset)) /
      element_bytes(problem_.type);
  if (layout.stride >= layout.ld) offset %= layout.stride;
  const std::int64_t row = offset % layout.ld;
  return fmt::format("row {}, column {}", layout.stride > 0 && layout.stride < layout.ld ? row % layout.stride : row,
                     offset / layout.ld);
}

}  // namespace gpuperf::gemm
