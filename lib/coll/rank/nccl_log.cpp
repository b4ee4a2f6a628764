#include "coll/rank/nccl_log.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "coll/tuner_rule.hpp"

namespace gpuperf::coll {
namespace {

/// The log spells "NVLS_TREE" where NCCL_ALGO has "NVLSTree".
std::string name_in_log(std::span<const std::string_view> names, std::string_view word) {
  std::string bare(word);
  std::erase(bare, '_');
  const std::size_t index =
      parse_number<std::size_t>(word).value_or(find_ignoring_case(names, bare).value_or(names.size()));
  return std::string(index < names.size() ? names[index] : word);
}

}  // namespace

Execution execution_in_log(std::string_view log) {
  constexpr std::string_view marker = " Bytes -> Algo ";
  const std::size_t at = log.rfind(marker);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = log.substr(at + marker.size());
  const std::vector<std::string_view> words = split_words(rest.substr(0, rest.find('\n')));
  if (words.size() < 3) return {};
  return {name_in_log(nccl_algorithms, words[0]), name_in_log(nccl_protocols, words[2])};
}

int nodes_in_log(std::string_view log) {
  // "comm 0x5a rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0"
  const std::size_t end = log.rfind(" localRanks ");
  if (end == std::string_view::npos) return 0;
  const std::string_view before = log.substr(0, end);
  const std::size_t start = before.rfind(' ') + 1;
  return before.substr(0, start).ends_with(" nNodes ") ? parse_number<int>(before.substr(start)).value_or(0) : 0;
}

std::vector<std::string> remarks_from_log(Library library, std::string_view log, const Setting& setting) {
  std::vector<std::string> remarks;
  for (const std::string_view line : split_lines(log)) {
    for (const std::string_view sign : {"Invalid NCCL_", "Invalid value ", "minCTAs ", "maxCTAs "}) {
      const std::size_t at = line.find(sign);
      const bool is_complaint = sign.starts_with("Invalid") || line.find("larger than") != std::string_view::npos;
      if (at == std::string_view::npos || !is_complaint) continue;
      remarks.push_back(
          fmt::format("{} changed a setting, and logged: {}", title_of(library), trimmed(line.substr(at))));
      break;
    }
  }
  for (const auto& [name, value] : setting) {
    const bool is_own = (name.starts_with("NCCL_") || name.starts_with("RCCL_")) && !name.starts_with("NCCL_DEBUG");
    const std::string sign_of_reading = name == tuner::rule_file_variable ? tuner::ready_message : name + " ";
    if (!is_own || log.find(sign_of_reading) != std::string_view::npos) continue;
    remarks.push_back(
        fmt::format("{} never logged reading {}, so it probably ignored it: it may be misspelt, or not "
                    "apply here.",
                    title_of(library), name));
  }
  return remarks;
}

}  // namespace gpuperf::coll
