// The command lines of rocblas-bench, hipblas-bench and hipblaslt-bench.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "gemm/import/log_records.hpp"

namespace gpuperf::gemm {
namespace {

bool is_option(std::string_view word) {
  return word.size() > 1 && word.starts_with('-') && !parse_number<double>(word);
}

bool names_bench_program(std::string_view word) {
  return mentions(word, "rocblas-bench") || mentions(word, "hipblas-bench") || mentions(word, "hipblaslt-bench");
}

/// Returns a variable that stands where an option could, if there is one.
std::string_view set_options(std::span<const std::string> words, LoggedCall& call) {
  std::string_view unknown;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word.starts_with('$') && word != "$@" && word != "$*") unknown = word;
    if (!is_option(word)) continue;
    const std::string_view name = text_before(word.substr(word.starts_with("--") ? 2 : 1), "=");
    const bool value_follows = !mentions(word, "=") && i + 1 < words.size() && !is_option(words[i + 1]);
    call.set(name, value_follows ? words[++i] : mentions(word, "=") ? text_after(word, "=") : "true");
  }
  return unknown;
}

void raise_short_layouts(LoggedCall& call, bool is_lt, InputPlace place, WorkloadBuilder& workload) {
  const auto number = [&](const std::string& name) { return parse_number<std::int64_t>(call.get(name)); };
  const auto raise = [&](const std::string& name, std::int64_t least, std::string_view what) {
    if (number(name).value_or(least) >= least) return;
    call.set(name, fmt::to_string(least));
    workload.note(
        fmt::format("{} that were too small are raised, as {}-bench does, in", what, is_lt ? "hipblaslt" : "rocblas"),
        std::string(place.file));
  };
  const std::int64_t m = number("m").value_or(0);
  const std::int64_t n = number("n").value_or(0);
  const std::int64_t k = number("k").value_or(0);
  const bool raises_strides = number("batch") > 1 && !parse_bool(call.get("anystride")).value_or(false);
  const auto correct = [&](char matrix, Extent extent, bool raises_stride) {
    const std::string ld = fmt::format("ld{}", matrix);
    raise(ld, extent.rows, "leading dimensions");
    std::int64_t packed = 0;
    if (raises_stride && !__builtin_mul_overflow(number(ld).value_or(extent.rows), extent.columns, &packed))
      raise(fmt::format("stride{}", matrix), packed, "strides");
  };
  correct('a', call.transposes("transa") ? Extent{k, m} : Extent{m, k}, raises_strides && is_lt);
  correct('b', call.transposes("transb") ? Extent{n, k} : Extent{k, n}, raises_strides && is_lt);
  correct('c', {m, n}, raises_strides);
  correct('d', {m, n}, raises_strides);
}

}  // namespace

std::optional<LoggedCall> bench_call(std::span<const std::string> words, InputPlace place, WorkloadBuilder& workload) {
  const auto named = std::ranges::adjacent_find(words, [](std::string_view word, std::string_view next) {
    return names_bench_program(word) && (is_option(next) || next.starts_with('$'));
  });
  LoggedCall call(place);
  const bool is_named = named != words.end();
  const auto options = is_named ? named + 1 : std::ranges::find_if(words, is_option);
  const std::string_view unknown = set_options({options, words.end()}, call);
  const bool has_size = call.has("m") || call.has("n") || call.has("k");
  // A program in a variable, or under another name, is known by its options.
  const bool is_lt = is_named ? mentions(*named, "hipblaslt-bench") : std::ranges::count(words, "--transA") > 0;
  if (!is_named && !(has_size && (is_lt || call.get("function").starts_with("gemm")))) return std::nullopt;

  if (call.has("yaml") || call.has("data"))
    throw InputError("a command that reads its problems from --yaml or --data; give the YAML file instead");
  if (!unknown.empty())
    throw InputError(fmt::format("{:.60} has no one value here; log the commands as they run", unknown));
  if (!has_size && !call.has("function")) return std::nullopt;  // as --version or --help
  if (is_lt) {
    call.set_default("function", "matmul");
    call.set_default("precision", "f16_r");
    call.set_default("compute_type", "f32_r");
  } else if (!mentions(call.get("function"), "_ex")) {  // which have no D of their own
    call.set("ldd", "");
    call.set("stride_d", "");
  }
  raise_short_layouts(call, is_lt, place, workload);
  return call;
}

}  // namespace gpuperf::gemm
