#include "gemm/select/library_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/files.hpp"
#include "device/device_facts.hpp"
#include "gemm/problem_fields.hpp"
#include "gemm/problem_text.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::string_view library_format = "gpuperf-gemmlib";
constexpr int library_version = 1;

double to_four_decimals(double value) { return std::round(value * 1e4) / 1e4; }

LibraryEntry read_entry(JsonValue value, std::span<const Kernel> kernels) {
  const auto kernel_at = [&](JsonValue index) {
    if (index.integer<std::size_t>() >= kernels.size()) index.fail("there is no kernel of that number");
    return kernels[index.integer<std::size_t>()];
  };
  LibraryEntry entry{.kernel = kernel_at(value["kernel"]), .us = value["us"].number()};
  const std::string_view problem = value["problem"].string();
  try {
    entry.problem = parse_problem(problem);
  } catch (const InputError& error) {
    value.fail(error.what());
  }
  if (const auto vendor_us = value.find("vendor_us")) entry.vendor_us = vendor_us->number();
  for (const JsonValue other : value["runners_up"])
    entry.runners_up.push_back({kernel_at(other["kernel"]), other["ratio"].number()});
  return entry;
}

}  // namespace

LibraryFile read_library(const std::filesystem::path& path) { return parse_library(read_text(path), path.string()); }

LibraryFile parse_library(std::string text, const std::string& file) {
  const JsonDocument document(std::move(text), file);
  const JsonValue root = document.root();
  require_format(root, library_format, library_version);
  std::vector<Kernel> kernels;
  for (const JsonValue name : root["kernels"]) {
    const auto kernel = parse_kernel(name.string());
    if (!kernel)
      name.fail(fmt::format("'{}' is not a kernel; the library is damaged, so tune it again", name.string()));
    kernels.push_back(*kernel);
  }
  std::vector<LibraryEntry> entries;
  for (const JsonValue entry : root["entries"]) entries.push_back(read_entry(entry, kernels));
  LibraryFile library{.device = read_device(root["device"])};
  replace_entries(library, std::move(entries));
  if (const auto shards = root.find("shards")) {
    for (const JsonValue shard : shards->list()) {
      library.shards.push_back({std::string(shard["job"].string()), shard["index"].integer<std::uint16_t>(),
                                shard["count"].integer<std::uint16_t>(), shard["untuned"].integer<std::size_t>()});
    }
  }
  return library;
}

void write_library(const std::filesystem::path& path, const LibraryFile& library) {
  JsonWriter json;
  json.begin_object().member("format", library_format).member("version", library_version);
  write_device(json.key("device"), library.device);
  if (!library.shards.empty()) {
    json.key("shards").begin_array();
    for (const ShardStamp& shard : library.shards) {
      json.begin_object().member("job", shard.job).member("index", shard.index).member("count", shard.count);
      json.member("untuned", shard.untuned).end();
    }
    json.end();
  }
  std::map<Kernel, std::size_t> numbers;
  std::vector<std::string> names;
  const auto number_of = [&](const Kernel& kernel) {
    const auto [found, is_new] = numbers.emplace(kernel, names.size());
    if (is_new) names.push_back(name_of(kernel));
    return found->second;
  };
  json.key("entries").begin_array();
  for (const LibraryEntry& entry : library.entries) {
    json.begin_object().member("problem", to_string(entry.problem)).member("kernel", number_of(entry.kernel));
    json.member("us", to_four_decimals(entry.us));
    if (entry.vendor_us) json.member("vendor_us", to_four_decimals(*entry.vendor_us));
    json.key("runners_up").begin_array();
    for (const RunnerUp& other : entry.runners_up) {
      json.begin_object()
          .member("kernel", number_of(other.kernel))
          .member("ratio", to_four_decimals(other.time_ratio))
          .end();
    }
    json.end().end();
  }
  replace_file(path, json.end().key("kernels").array(names).finish());
}

void replace_entries(LibraryFile& library, std::vector<LibraryEntry> entries) {
  std::ranges::move(library.entries, std::back_inserter(entries));
  std::ranges::stable_sort(entries, std::less(), &LibraryEntry::problem);
  entries.erase(std::ranges::unique(entries, {}, &LibraryEntry::problem).begin(), entries.end());
  library.entries = std::move(entries);
}

const LibraryEntry* find_entry(const LibraryFile& library, const Problem& problem) {
  const auto found = std::ranges::lower_bound(library.entries, problem, std::less(), &LibraryEntry::problem);
  return found != library.entries.end() && found->problem == problem ? &*found : nullptr;
}

}  // namespace gpuperf::gemm
