#include "gemm/check/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/integers.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::uint64_t bias_salt = 1ULL << 60;
constexpr std::uint64_t row_salt = 1ULL << 61;
constexpr std::uint64_t column_salt = 1ULL << 62;
constexpr std::uint64_t second_data_salt = 1ULL << 63;
constexpr std::size_t workspace_alignment = 256;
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

Problem with_telling_scalars(Problem problem, DataKind kind) {
  // Where the result need not be exact and the type has the bits, the scalars use them all.
  const double fraction =
      kind == DataKind::whole_numbers || input_type(problem) != accumulator_type(problem) ? 0 : 1.0 / 300;
  if (problem.alpha != 0) problem.alpha = -1.5 + fraction;
  if (problem.beta != 0) problem.beta = 0.75 + fraction;
  return problem;
}

Problem checkable(Problem problem) {
  if (problem.batching == Batching::pointers) return problem;
  if (problem.a.stride != 0) problem.a = without_overlap(problem.a, extent_of_a(problem), problem);
  if (problem.b.stride != 0) problem.b = without_overlap(problem.b, extent_of_b(problem), problem);
  if (!problem.in_place) problem.c = without_overlap(problem.c, extent_of_d(problem), problem);
  return problem;
}

}  // namespace

std::size_t Checker::bytes_needed(const Problem& problem) {
  return Placement(checkable(problem), Placement::Purpose::checking).bytes();
}

Checker::Checker(Testbed& testbed, const Problem& problem, DataKind kind)
    : testbed_(testbed),
      kind_(kind),
      prepared_for_(checkable(problem)),
      problem_(with_telling_scalars(prepared_for_, kind)),
      placement_(problem_, Placement::Purpose::checking),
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
  const std::array offsets = {add_table(reference_.a_prototypes),
                              add_table(reference_.b_prototypes),
                              add_table(reference_.c_table),
                              add_table(reference_.expectations),
                              add_table(rough),
                              add_table(reference_.bias_table)};
  std::byte* on_device = testbed.tables.reserve(tables.size());
  testbed.device.upload(on_device, tables.data(), tables.size());
  a_table_ = on_device + offsets[0];
  b_table_ = on_device + offsets[1];
  c_table_ = on_device + offsets[2];
  strict_ = reinterpret_cast<const kernels::Expectation*>(on_device + offsets[3]);
  rough_ = reinterpret_cast<const kernels::Expectation*>(on_device + offsets[4]);
  bias_table_ = on_device + offsets[5];
  reset_memory();
}

Verdict Checker::check(const Runnable& kernel) { return held_to_plain_arithmetic(check_calls(kernel, 2, strict_)); }

Verdict Checker::check_once(const Runnable& kernel) {
  return held_to_plain_arithmetic(check_calls(kernel, 1, strict_));
}

Verdict Checker::check_roughly(const Runnable& kernel) { return check_calls(kernel, 1, rough_); }

void Checker::reset_memory() {
  testbed_.device.fill(base_, kernels::poison_byte, placement_.bytes());
  call_ = {.operands = placement_.bind(testbed_.device, base_), .stream = testbed_.stream};
  placement_.add_scalars(call_, testbed_.device, base_, imaginary_parts(problem_, kind_));
  fill_inputs();
}

void Checker::fill_inputs() {
  const auto m_axis = class_axis(row_salt, placement_.a, problem_.k);
  const auto n_axis = class_axis(column_salt, placement_.b, problem_.k);
  const auto a =
      problem_.transpose_a ? patterned(placement_.a, along_k, m_axis) : patterned(placement_.a, m_axis, along_k);
  const auto b =
      problem_.transpose_b ? patterned(placement_.b, n_axis, along_k) : patterned(placement_.b, along_k, n_axis);
  testbed_.passes.run(input_type(problem_), kernels::FillFromTable{a, a_table_});
  testbed_.passes.run(input_type(problem_), kernels::FillFromTable{b, b_table_});
  if (!problem_.in_place)
    testbed_.passes.run(output_type(problem_), kernels::FillFromTable{like_d(placement_.c), c_table_});
  if (problem_.bias) {
    kernels::PatternAxis rows = class_axis(bias_salt, placement_.bias, 1);
    rows.rare_classes = 0;
    if (kind_ != DataKind::whole_numbers) rows.scale_levels = 0;
    testbed_.passes.run(output_type(problem_),
                        kernels::FillFromTable{patterned(placement_.bias, rows, {}), bias_table_});
  }
  checksums_ = take_checksums();
}

void Checker::deliver_late(std::byte* workspace) {
  const auto top_of_first = [&](const Placement::Matrix& matrix) {
    return matrix.region_bytes == 0 ? workspace : base_ + matrix.first_offset + bytes_of(matrix.type) - 2;
  };
  testbed_.passes.run(
      output_type(problem_),
      kernels::DeliverLate{{top_of_first(placement_.a), top_of_first(placement_.b), top_of_first(placement_.c),
                            top_of_first(placement_.d), top_of_first(placement_.bias), top_of_first(placement_.scalars),
                            workspace}});
}

Checker::Checksums Checker::take_checksums() {
  const auto checksum = [&](const Placement::Matrix& matrix) -> std::uint64_t {
    if (matrix.region_bytes == 0) return 0;
    testbed_.passes.run(output_type(problem_),
                        kernels::TakeChecksum{reinterpret_cast<const kernels::u64*>(base_ + matrix.region_offset),
                                              static_cast<kernels::i64>(matrix.region_bytes / 8)});
    return testbed_.passes.take_tally().checksum;
  };
  return {checksum(placement_.a),    checksum(placement_.b),       problem_.in_place ? 0 : checksum(placement_.c),
          checksum(placement_.bias), checksum(placement_.scalars), checksum(placement_.pointers)};
}

std::byte* Checker::poisoned_workspace(const Runnable& kernel) {
  const std::size_t lead_bytes = guard_band_bytes + workspace_alignment;  // no better aligned than is promised
  const std::size_t bytes = lead_bytes + kernel.workspace_bytes() + guard_band_bytes;
  std::byte* memory = testbed_.workspace.reserve(bytes);
  testbed_.device.fill(memory, kernels::poison_byte, bytes);
  return memory + lead_bytes;
}

Verdict Checker::check_calls(const Runnable& kernel, int calls, const kernels::Expectation* expectations) {
  std::byte* workspace = poisoned_workspace(kernel);
  call_.workspace = workspace;
  Verdict worst;
  for (int call = 0; call < calls && worst.passed(); ++call) {
    if (call > 0) {
      has_second_data_ = !has_second_data_;
      fill_inputs();
    }
    if (problem_.in_place && problem_.beta != 0)
      testbed_.passes.run(output_type(problem_), kernels::FillFromTable{like_d(placement_.c), c_table_});
    if (call > 0) deliver_late(workspace);
    kernel.run(call_);
    const Verdict verdict = inspect_result(expectations);
    const std::string changed_input = find_changed_input();
    worst = {verdict.passed() ? changed_input : verdict.failure,
             std::max(worst.relative_rms_error, verdict.relative_rms_error)};
    if (call > 0 && !worst.passed()) worst.failure = "in a second call, " + worst.failure;
  }
  const std::string stray_writes = find_stray_writes(workspace, kernel.workspace_bytes());
  if (worst.passed()) worst.failure = stray_writes;
  if (!worst.passed()) reset_memory();  // the next kernel is not to be blamed for this one's damage
  return worst;
}

Verdict Checker::inspect_result(const kernels::Expectation* expectations) {
  testbed_.passes.run(output_type(problem_), kernels::InspectResult{like_d(placement_.d), expectations,
                                                                    call_.operands.bias, reference_.epilogue});
  const kernels::Tally tally = testbed_.passes.take_tally();
  const double elements =
      static_cast<double>(problem_.m * problem_.n * parts_of(problem_)) * static_cast<double>(problem_.batch);
  if (tally.faults > 0) {
    return {fmt::format("{} of {} elements are wrong or unwritten, the last at {}", tally.faults, elements,
                        describe_element(tally.last_fault_address))};
  }
  const bool has_error = is_random(kind_) && tally.squared_error > 0;
  return {.relative_rms_error =
              has_error ? std::sqrt(tally.squared_error / elements / reference_.mean_square_value) : 0};
}

std::string Checker::find_changed_input() {
  constexpr std::array names = {"A", "B", "C", "the bias", "alpha and beta", "the arrays of pointers"};
  const Checksums now = take_checksums();
  const std::size_t changed = std::ranges::mismatch(now, checksums_).in1 - now.begin();
  return changed == now.size() ? "" : fmt::format("it writes in or near {}", names.at(changed));
}

std::string Checker::find_stray_writes(std::byte* workspace, std::size_t workspace_bytes) {
  const auto inspect_poison = [&](std::byte* first, std::size_t bytes) {
    testbed_.passes.run(output_type(problem_), kernels::InspectPoison{reinterpret_cast<kernels::u64*>(first),
                                                                      static_cast<kernels::i64>(bytes / 8)});
  };
  inspect_poison(base_ + placement_.d.region_offset, placement_.d.region_bytes);
  inspect_poison(workspace - guard_band_bytes, guard_band_bytes);
  std::byte* last_word = workspace + workspace_bytes / 8 * 8;  // it may be the workspace's in part
  testbed_.device.fill(last_word, kernels::poison_byte, workspace_bytes % 8);
  inspect_poison(last_word, guard_band_bytes);
  return testbed_.passes.take_tally().faults > 0 ? "it writes outside D and its workspace" : "";
}

Verdict Checker::held_to_plain_arithmetic(Verdict verdict) const {
  if (!verdict.passed() || !is_random(kind_)) return verdict;
  // A small D shows only a few of the table's values, so it is forgiven one that is as bad as the table's worst.
  const auto shown =
      static_cast<double>(std::min(problem_.m, reference_.classes) * std::min(problem_.n, reference_.classes));
  const double plain_square =
      reference_.plain_mean_square_error + reference_.plain_largest_square_error / std::max(shown, 1.0);
  // A bias and an activation round once more, and typically by a small part of their bound.
  const double fused = (reference_.epilogue.bias_roundoff + reference_.epilogue.activation_roundoff) / 8;
  const double limit = 2 * std::sqrt(plain_square / reference_.mean_square_value + fused * fused);
  if (verdict.relative_rms_error > limit) {
    verdict.failure = fmt::format("its relative RMS error is {:.2g}, and twice that of plain arithmetic is {:.2g}",
                                  verdict.relative_rms_error, limit);
  }
  return verdict;
}

kernels::PatternAxis Checker::class_axis(std::uint64_t salt, const Placement::Matrix& operand,
                                         std::int64_t step) const {
  return {.salt = salt + (has_second_data_ ? second_data_salt : 0),
          .classes = reference_.classes,
          .rare_classes = rare_class_count(kind_, reference_.classes),
          .step = step,
          .scale_levels = reference_.scaling.levels,
          .is_broadcast = operand.layout.stride == 0};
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
          columns,
          parts_of(problem_)};
}

kernels::PatternedMatrix Checker::like_d(const Placement::Matrix& matrix) const {
  return patterned(matrix, class_axis(row_salt, placement_.a, reference_.classes),
                   class_axis(column_salt, placement_.b, 1));
}

std::string Checker::describe_element(std::uint64_t address) const {
  const Layout& layout = placement_.d.layout;
  auto offset =
      static_cast<std::int64_t>(address - reinterpret_cast<std::uint64_t>(base_ + placement_.d.first_offset)) /
      output_bytes(problem_);
  if (layout.stride >= layout.ld) offset %= layout.stride;
  const std::int64_t row = offset % layout.ld;
  return fmt::format("row {}, column {}", layout.stride > 0 && layout.stride < layout.ld ? row % layout.stride : row,
                     offset / layout.ld);
}

}  // namespace gpuperf::gemm
