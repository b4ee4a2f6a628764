// The traces of cuBLASLt, hipBLASLt and rocBLAS, which give one line to each call.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "gemm/import/log_records.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::string_view cut_trace_cause = "this trace line is cut short or wrapped; rejoin it";

/// Calls `visit(name, value)` for each word of the form name=value.
template <class Visit>
void for_each_assignment(std::string_view text, const Visit& visit) {
  for (const std::string_view word : split_words(text)) {
    if (mentions(word, "=")) visit(text_before(word, "="), text_after(word, "="));
  }
}

void set_layout_attribute(LoggedCall& call, char matrix, std::string_view name, std::string_view value) {
  if (name == "ld") {
    call.set(fmt::format("ld{}", matrix), value);
  } else if (name == "stridedBatchOffset" || name == "batch_stride") {
    call.set(fmt::format("stride{}", matrix), value);
  } else if (name == "batchCount" || name == "batch_count" || name == "batchMode") {
    call.set(name, value);
  } else if (name == "order") {
    if (!lower_cased(value).ends_with("col")) call.set("row_major", "true");
  } else {
    call.set(fmt::format("{}{}", matrix, name), value);
  }
}

/// cuBLASLt gives a bias's type as the number of its cudaDataType.
std::string cuda_type_name(std::string_view number) {
  static const std::map<std::string_view, std::string_view> names = {
      {"0", "f32"}, {"1", "f64"}, {"2", "f16"}, {"14", "bf16"}};
  const auto known = names.find(number);
  return known == names.end() ? std::string(number) : std::string(known->second);
}

/// rocBLAS traces a call's arguments in the order of its declaration, less the handle.
std::vector<std::string> rocblas_argument_names(std::string_view function) {
  const bool is_extended = mentions(function, "_ex");
  std::vector<std::string> names = {"transa", "transb", "m", "n", "k", "alpha"};
  for (const char matrix : std::string_view(is_extended ? "abcd" : "abc")) {
    if (matrix == 'c') names.emplace_back("beta");
    names.emplace_back(1, matrix);
    if (is_extended) names.push_back(fmt::format("{}_type", matrix));
    names.push_back(fmt::format("ld{}", matrix));
    if (mentions(function, "strided")) names.push_back(fmt::format("stride_{}", matrix));
  }
  if (mentions(function, "batched")) names.emplace_back("batch");
  if (is_extended) names.emplace_back("compute_type");
  return names;
}

/// The cells between commas, where a complex number such as (1,0) is one.
std::vector<std::string_view> rocblas_trace_cells(std::string_view line) {
  std::vector<std::string_view> cells;
  for (const std::string_view piece : split(line, ',')) {
    if (piece.ends_with(')') && !cells.empty() && cells.back().starts_with('(') && !cells.back().ends_with(')')) {
      cells.back() = {cells.back().data(), piece.data() + piece.size()};
    } else {
      cells.push_back(trimmed(piece));
    }
  }
  return cells;
}

bool only_manages_rocblas(std::string_view function) {
  constexpr auto marks = std::to_array<std::string_view>({"_handle", "_set_", "_get_", "_device_", "_backend"});
  return std::ranges::any_of(marks, [&](std::string_view mark) { return mentions(function, mark); });
}

}  // namespace

std::optional<LoggedCall> lt_trace_call(std::string_view line, InputPlace place) {
  const std::string routine = lower_cased(text_before(text_after(line, "][Trace]["), "]"));
  const bool has_descriptors = mentions(line, "Ddesc=[") && mentions(line, "computeDesc=[");
  LoggedCall call(place);
  if (mentions(routine, "algo") || mentions(routine, "heuristic")) return std::nullopt;
  if (!routine.ends_with("matmul") && !has_descriptors) {
    if (!mentions(line, "Adesc=")) return std::nullopt;
    call.set("function", text_before(text_after(line, "][Trace]["), "]"));
    return call;
  }
  if (!has_descriptors || !mentions(line, "beta=")) throw InputError(std::string(cut_trace_cause));
  call.set("function", "matmul");
  const auto descriptor = [&](std::string_view name) {
    return text_before(text_after(line, fmt::format(" {}=[", name)), "]");
  };
  for_each_assignment(line, [&](std::string_view name, std::string_view value) {
    if (name.size() == 1 || name == "alpha" || name == "beta") call.set(name, value);
    if (name == "alphaVector") call.set("scale_alpha_vector", "true");
    if (name == "alphaScalarDevice") call.set("device_scalar_alpha", "true");
  });
  for_each_assignment(descriptor("computeDesc"), [&](auto name, auto value) { call.set(name, value); });
  if (call.has("biasdatatype")) call.set("bias_type", cuda_type_name(call.get("biasdatatype")));
  for (const char matrix : {'A', 'B', 'C', 'D'}) {
    for_each_assignment(descriptor(fmt::format("{}desc", matrix)),
                        [&](auto name, auto value) { set_layout_attribute(call, matrix, name, value); });
  }
  call.set("m", call.get("drows"));
  call.set("n", call.get("dcols"));
  call.set("k", call.get(call.transposes("transa") ? "arows" : "acols"));
  if (!call.get("batch").empty()) {
    // A layout's batch offset defaults to 0, and defaults are not logged.
    for (const std::string_view stride : {"stride_a", "stride_b", "stride_c", "stride_d"})
      call.set_default(stride, "0");
  }
  return call;
}

std::optional<LoggedCall> rocblas_trace_call(std::string_view line, InputPlace place, HandleModes& modes) {
  const std::size_t start = line.substr(0, line.find(',')).rfind("rocblas_");
  if (start == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> cells = rocblas_trace_cells(line.substr(start));
  const std::string_view function = cells.front();
  if (function.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) return std::nullopt;
  LoggedCall call(place);
  call.set("function", function);
  if (only_manages_rocblas(function)) {
    if (cells.size() > 1) call.set("mode", cells[1]);
    if (!mentions(line, "is not supported")) modes.notice(call);
    return std::nullopt;
  }
  if (cells.size() < 2) return std::nullopt;
  if (!call.is_of_a_product_function()) return call;
  modes.apply_to(call);
  const std::vector<std::string> names = rocblas_argument_names(function);
  if (cells.size() <= names.size()) throw InputError(std::string(cut_trace_cause));
  for (std::size_t i = 0; i < names.size(); ++i) call.set(names[i], cells[i + 1]);
  // A scalar on the device is traced as an address, or as NaN.
  for (const std::string_view name : {"alpha", "beta"}) {
    if (!std::isfinite(parse_number<double>(call.scalar(name)).value_or(NAN))) call.set(name, "?");
  }
  return call;
}

}  // namespace gpuperf::gemm
