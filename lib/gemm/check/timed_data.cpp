#include "gemm/check/timed_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/npy_array.hpp"
#include "base/text.hpp"
#include "gemm/check/testbed.hpp"
#include "gemm/problem/element.hpp"

namespace gpuperf::gemm {

struct TimedData::File {
  std::filesystem::path path;
  std::string hash;
  NpyArray array;
  double largest = 0;  ///< Of the finite magnitudes.
};

namespace {

static_assert(TimedData::kinds.size() == static_cast<std::size_t>(kernels::Distribution::table));

bool is_npy_path(std::string_view text) {
  const std::string lower = lower_cased(trimmed(text));
  return lower.ends_with(".npy") || lower.ends_with(".npy.gz");
}

const std::string_view* find_data_kind(std::string_view text) {
  const auto* found = std::ranges::find(TimedData::kinds, lower_cased(trimmed(text)));
  return found == TimedData::kinds.end() ? nullptr : found;
}

std::string_view usual_partner(std::string_view kind) { return kind == "uniform" || kind == "wide" ? kind : "normal"; }

/// A path may hold commas too.
std::size_t end_of_first_source(std::string_view text) {
  std::size_t comma = text.find(',');
  while (comma != std::string_view::npos && !find_data_kind(text.substr(0, comma)) &&
         !is_npy_path(text.substr(0, comma)))
    comma = text.find(',', comma + 1);
  return comma;
}

std::int64_t matrix_count(const NpyArray& array) {
  return std::accumulate(array.shape().begin(), array.shape().end() - 2, std::int64_t{1}, std::multiplies());
}

/// An array holds op(A) or op(B), so its rows are A's lines and its columns B's.
kernels::OperandSteps steps_in(const NpyArray& array, bool is_a) {
  const std::int64_t matrices = matrix_count(array);
  const std::int64_t rows = array.shape().end()[-2];
  const std::int64_t columns = array.shape().back();
  auto [entry, row, column] = array.has_fortran_order() ? std::array<std::int64_t, 3>{1, matrices, matrices * rows}
                                                        : std::array<std::int64_t, 3>{rows * columns, columns, 1};
  return {matrices == 1 ? 0 : entry, is_a ? row : column, is_a ? column : row};
}

std::string shape_misfit(const NpyArray& array, const Problem& problem, bool is_a) {
  const std::int64_t rows = is_a ? problem.m : problem.k;
  const std::int64_t columns = is_a ? problem.k : problem.n;
  const bool is_shared = problem.batching == Batching::strided && (is_a ? problem.a : problem.b).stride == 0;
  const std::int64_t entries = is_shared ? 1 : problem.batch;
  const std::int64_t matrices = matrix_count(array);
  if (array.shape().end()[-2] == rows && array.shape().back() == columns && (matrices == 1 || matrices == entries))
    return "";
  return fmt::format("has the shape ({}), and {} needs ({}{}, {}), whatever the transposes",
                     fmt::join(array.shape(), ", "), is_a ? "A, which is m x k," : "B, which is k x n,",
                     entries > 1 ? fmt::format("{}, ", entries) : "", rows, columns);
}

const void* upload_as(ElementType type, const NpyArray& array, Testbed& testbed) {
  return with_element_type(type, [&]<class Element>(Element /*zero*/) {
    std::vector<Element> elements(array.size());
    for (std::int64_t i = 0; i < array.size(); ++i)
      elements[i] = rounded<Element>(static_cast<AccumulatorOf<Element>>(array[i]));
    std::byte* table = testbed.tables.reserve(elements.size() * sizeof(Element));
    testbed.device.upload(table, elements.data(), elements.size() * sizeof(Element));
    return table;
  });
}

}  // namespace

TimedData::TimedData(std::string_view text) : text_(text) {
  const std::size_t comma = end_of_first_source(text);
  sources_[0] = read_source(text.substr(0, comma));
  sources_[1] = read_source(comma == std::string_view::npos ? usual_partner(sources_[0].kind) : text.substr(comma + 1));
}

TimedData::Source TimedData::read_source(std::string_view text) {
  if (const std::string_view* kind = find_data_kind(text)) return {.kind = *kind};
  if (!is_npy_path(text)) {
    throw InputError(
        fmt::format("'{}' is neither a kind of data nor a .npy file; the kinds are {}. Give one, or A's "
                    "and B's with a comma between",
                    text, fmt::join(kinds, ", ")));
  }
  const std::filesystem::path path = trimmed(text);
  std::string content = read_bytes(path);
  File file{path, content_hash(content).substr(0, 10), NpyArray(std::move(content), path.string())};
  const std::size_t axes = file.array.shape().size();
  if (axes < 2 || file.array.size() == 0 || (axes > 3 && file.array.has_fortran_order())) {
    throw InputError(
        path.string(), 0,
        fmt::format("has the shape ({}); reshape it to (rows, columns) or (batch, rows, columns), none of them 0",
                    fmt::join(file.array.shape(), ", ")));
  }
  for (std::int64_t i = 0; i < file.array.size(); ++i) {
    if (const double value = file.array[i]; std::isfinite(value))
      file.largest = std::max(file.largest, std::abs(value));
  }
  return {.kind = {}, .file = std::make_shared<File>(std::move(file))};
}

std::string TimedData::name() const {
  const auto name_of_source = [](const Source& source) {
    return source.file ? source.file->path.filename().string() : std::string(source.kind);
  };
  const auto& [a, b] = sources_;
  return b.kind == usual_partner(a.kind) ? name_of_source(a) : name_of_source(a) + "," + name_of_source(b);
}

std::string TimedData::identity() const {
  std::vector<std::string> hashes;
  for (const Source& source : sources_) {
    if (source.file) hashes.push_back(source.file->hash);
  }
  return hashes.empty() ? name() : fmt::format("{} (content {})", name(), fmt::join(hashes, ","));
}

std::vector<std::filesystem::path> TimedData::files() const {
  std::vector<std::filesystem::path> paths;
  for (const Source& source : sources_) {
    if (source.file) paths.push_back(source.file->path);
  }
  return paths;
}

std::string TimedData::misfit(const Problem& problem) const {
  const double largest = traits_of(input_type(problem)).largest;
  for (const Source& source : sources_) {
    const bool needs_f32_range = source.kind == "row-scales" || source.kind == "tiny" || source.kind == "wide";
    if (needs_f32_range && largest < 1e38) return fmt::format("f16 lacks the range for {} data", source.kind);
    if (!source.file) continue;
    const std::string path = source.file->path.string();
    if (is_complex(problem))
      return fmt::format("{} is real, and {} needs complex numbers", path, name_of(problem.type));
    if (const std::string cause = shape_misfit(source.file->array, problem, &source == sources_.data()); !cause.empty())
      return fmt::format("{} {}", path, cause);
    if (source.file->largest > largest)
      return fmt::format("{} holds {:g}, which is too large for {}", path, source.file->largest, name_of(problem.type));
  }
  return "";
}

void TimedData::fill(Testbed& testbed, const Problem& problem, const Placement& placement, std::byte* base) const {
  const int parts = parts_of(problem);
  for (int i = 0; i < 2 * parts; ++i) {
    const bool is_a = i < parts;
    const int part = i % parts;
    const Source& source = sources_.at(i / parts);
    const kernels::OperandSteps steps = is_a ? placement.steps_in_a() : placement.steps_in_b();
    const Placement::Matrix& matrix = is_a ? placement.a : placement.b;
    kernels::FillOperand pass{
        .operand = {.distribution =
                        static_cast<kernels::Distribution>(std::ranges::find(kinds, source.kind) - kinds.begin()),
                    .seed = (is_a ? 1ULL << 62 : 1ULL << 63) + part * (1ULL << 61),
                    .lines = is_a ? problem.m : problem.n,
                    .depth = problem.k,
                    .entries = matrix.layout.stride == 0 ? std::min<std::int64_t>(problem.batch, 1) : problem.batch},
        .first = base + matrix.first_offset + std::ptrdiff_t{part} * bytes_of(matrix.type),
        .steps = {steps.entry * parts, steps.line * parts, steps.k * parts}};
    if (source.file) {
      pass.table = upload_as(matrix.type, source.file->array, testbed);
      pass.table_steps = steps_in(source.file->array, is_a);
    } else if (pass.operand.distribution == kernels::Distribution::softmax) {
      pass.operand.softmax_sums =
          reinterpret_cast<double*>(testbed.tables.reserve(pass.operand.entries * pass.operand.lines * sizeof(double)));
      testbed.passes.run(matrix.type, kernels::SumSoftmax{pass.operand});
    }
    testbed.passes.run(matrix.type, pass);
  }
}

}  // namespace gpuperf::gemm
