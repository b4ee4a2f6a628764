#include "gemm/select/library_file.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace gpuperf::gemm {

LibraryFile read_library(const std::filesystem::path& path) { return parse_library(read_text(path), path.string()); }

LibraryFile parse_library(std::string text, const std::string& file) {
  const LibraryTable table = parse_table(std::move(text), file);
  std::vector<LibraryEntry> entries;
  entries.reserve(table.entries.size());
  for (const TableEntry& stored : table.entries) {
    LibraryEntry& entry = entries.emplace_back(LibraryEntry{stored.problem, table.winner_of(stored), stored.us});
    if (stored.vendor_us > 0) entry.vendor_us = stored.vendor_us;
    for (const TimedKernel other : table.timed_of(stored).subspan(1))
      entry.runners_up.push_back({table.kernels[other.kernel], other.time_ratio});
  }
  LibraryFile library{.device = table.device, .shards = table.shards};
  replace_entries(library, std::move(entries));
  return library;
}

void write_library(const std::filesystem::path& path, const LibraryFile& library) {
  TableBuilder table(library.device);
  for (const LibraryEntry& entry : library.entries) {
    table.add_entry(entry.problem, entry.us, entry.vendor_us.value_or(0));
    table.add_timed(entry.kernel, 1);
    for (const RunnerUp& other : entry.runners_up) table.add_timed(other.kernel, other.time_ratio);
  }
  LibraryTable whole = std::move(table).finish();
  whole.shards = library.shards;
  replace_file(path, to_json(whole));
}

void replace_entries(LibraryFile& library, std::vector<LibraryEntry> entries) {
  std::ranges::move(library.entries, std::back_inserter(entries));
  std::ranges::stable_sort(entries, std::less(), &LibraryEntry::problem);
  entries.erase(std::ranges::unique(entries, {}, &LibraryEntry::problem).begin(), entries.end());
  library.entries = std::move(entries);
}

}  // namespace gpuperf::gemm
