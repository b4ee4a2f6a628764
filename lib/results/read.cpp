#include "results/read.hpp"

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "gpuperf/error.hpp"
#include "results/readers/readers.hpp"
#include "results/result_file.hpp"

namespace gpuperf::results {
namespace {

[[noreturn]] void fail_unknown_kind(const std::filesystem::path& path) {
  throw InputError(path.string(), 0,
                   "found no results; expected a gpuperf result file, the output of NVBench, Google Benchmark, "
                   "nccl-tests or rccl-tests, a comparison table, or an exchange scheduler's log");
}

/// Text logs can start with a bracket too, as in "[1,0]<stdout>:".
bool looks_like_json(std::string_view text) {
  text = trimmed(text);
  return (text.starts_with('[') ? trimmed(text.substr(1)) : text).starts_with('{');
}

ResultFile parse_json_results(std::string text, const std::filesystem::path& path) {
  const JsonDocument document(std::move(text), path.string(), JsonDocument::Layout::sequence);
  const JsonValue root = *document.root().begin();
  const bool is_list = root.is(JsonValue::Kind::array);
  if ((is_list ? *root.begin() : root).find("busBw"))
    return {readers::read_rccl_json(is_list ? root : document.root())};
  if (is_list) fail_unknown_kind(path);
  if (document.root().size() > 1) (*++document.root().begin()).fail("a second run starts here; give each its own file");
  if (root.find("format")) return {read_result_file(root)};
  if (root.find("nccl_version") || root.find("out_of_bounds")) return {readers::read_nccl_json(root)};
  const auto benchmarks = root.find("benchmarks");
  if (!benchmarks) fail_unknown_kind(path);
  const bool has_states = benchmarks->begin() != benchmarks->end() && (*benchmarks->begin()).find("states");
  if (has_states || root.find("devices")) return readers::read_nvbench_json(root, path);
  return {readers::read_google_benchmark(root)};
}

ResultFile parse_text_results(const readers::TextFile& file) {
  for (const auto reader :
       {readers::read_nccl_log, readers::read_exchange_log, readers::read_nvbench_csv, readers::read_timing_csv}) {
    if (auto run = reader(file)) return {std::move(*run)};
  }
  const auto tables = readers::find_markdown_tables(file);
  if (auto both_sides = readers::read_comparison_tables(file, tables)) return std::move(*both_sides);
  for (const auto reader : {readers::read_nvbench_markdown, readers::read_timing_markdown}) {
    if (auto run = reader(file, tables)) return {std::move(*run)};
  }
  require_text(file.text, file.name);
  if (mentions(file.text, "\n{"))
    file.fail(1, "text comes before the JSON; remove it, and keep standard error out of the file");
  fail_unknown_kind(file.name);
}

}  // namespace

ResultFile parse_results(std::string text, const std::filesystem::path& path) {
  if (trimmed(text).empty()) throw InputError(path.string(), 0, "the file is empty; did its run finish?");
  ResultFile file =
      looks_like_json(text) ? parse_json_results(std::move(text), path) : parse_text_results({text, path.string()});
  if (file.run.cases.empty() && file.run.failure.empty()) throw InputError(path.string(), 0, "the file holds no cases");
  return file;
}

ResultFile read_results(const std::filesystem::path& path) { return parse_results(read_text(path), path); }

std::vector<ResultFile> read_results(const std::vector<std::filesystem::path>& paths) {
  constexpr std::size_t most_bytes_parsed_at_once = std::size_t{100} << 20;
  std::vector<ResultFile> files(paths.size());
  for (std::size_t first = 0; first < paths.size();) {
    std::vector<std::string> texts;
    for (std::size_t bytes = 0; first + texts.size() < paths.size() && 2 * bytes < most_bytes_parsed_at_once;) {
      bytes += texts.emplace_back(read_text(paths[first + texts.size()])).size();
    }
    parallel_for(texts.size(), [&](std::size_t index) {
      files[first + index] = parse_results(std::move(texts[index]), paths[first + index]);
    });
    first += texts.size();
  }
  return files;
}

}  // namespace gpuperf::results
