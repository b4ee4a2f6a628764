#include "coll/report/rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "coll/mpi_tuned.hpp"
#include "results/escape.hpp"

namespace gpuperf::coll {
namespace {

/// The collectives that NCCL asks a tuner about, as the plugin spells them.
constexpr auto tuner_collectives =
    std::to_array<std::string_view>({"allreduce", "allgather", "reducescatter", "broadcast", "reduce"});

std::string tuner_spelling(std::string collective) {
  std::erase(collective, '_');
  return collective;
}

std::string as_shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-.,:/").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : results::printable(text)) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::vector<std::string> shell_lines(const Study& study, const Environment& variables) {
  std::vector<std::string> lines;
  const std::string overridden = study.fact(fact_name::overridden);
  for (const std::string_view name : split_words(overridden)) {
    if (is_variable(name) && !variables.contains(std::string(name))) lines.push_back(fmt::format("unset {}", name));
  }
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("export {}={}", name, as_shell_word(value)));
  return lines;
}

/// Since 2.24 a collective that lacks the algorithm fails, and NCCL_ALGO can be given for single collectives.
std::string scoped_algorithm(const Study& study, const std::string& algorithm, std::span<const Point> points) {
  const std::string version = study.fact(fact_name::version);
  const std::vector<std::string_view> parts = split(version, '.');
  const bool is_old = parts.size() > 1 && parts[0] == "2" && parse_number<int>(parts[1]) < 24;
  if (is_old || algorithm == "Ring" || !find_ignoring_case(nccl_algorithms, algorithm)) return algorithm;
  std::set<std::string> scoped;
  for (const Point& point : points) {
    const std::string name = tuner_spelling(point.collective);
    if (find_ignoring_case(tuner_collectives, name)) scoped.insert(fmt::format("{}:{}", name, algorithm));
  }
  return scoped.empty() ? algorithm : fmt::format("{}", fmt::join(scoped, ";"));
}

struct SizeRange {
  std::uint64_t least;
  std::uint64_t most;
  const Rule* rule;
};

/// For each collective and number of ranks. A rule reaches halfway to the next size measured, on a logarithmic scale,
/// and a factor of two beyond the ends. Neither library's rules know of types, so the first type decides.
std::map<std::pair<std::string, int>, std::vector<SizeRange>> size_ranges(const Advice& advice) {
  std::map<std::pair<std::string, int>, std::map<std::uint64_t, const Rule*>> by_size;
  for (const Rule& rule : advice.rules)
    by_size[{rule.point.collective, rule.point.ranks}].emplace(rule.point.bytes, &rule);
  std::map<std::pair<std::string, int>, std::vector<SizeRange>> all;
  for (const auto& [key, rules] : by_size) {
    std::vector<SizeRange>& ranges = all[key];
    for (const auto& [bytes, rule] : rules) {
      if (!ranges.empty()) {
        const std::uint64_t before = ranges.back().rule->point.bytes;
        const double between = std::sqrt(static_cast<double>(before) * static_cast<double>(bytes));
        ranges.back().most = std::clamp(static_cast<std::uint64_t>(between), before, bytes - 1);
      }
      ranges.push_back({ranges.empty() ? bytes / 2 : ranges.back().most + 1, bytes * 2, rule});
    }
  }
  return all;
}

int channels_asked(const Rule& rule) { return parse_number<int>(value_of(rule.setting, knob::channels)).value_or(0); }

/// Rules can only use the channels that the communicator has.
int most_channels_asked(const Advice& advice) {
  int most = 0;
  for (const Rule& rule : advice.rules) most = std::max(most, channels_asked(rule));
  return most;
}

/// What ran, or else what was asked for, or else what every collective has.
std::string tuner_choice(const Rule& rule) {
  constexpr auto algorithms =
      std::to_array<std::string_view>({"tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"});
  const auto index_of = [&](std::span<const std::string_view> names, const std::string& ran, const char* name,
                            std::string_view otherwise) {
    return find_ignoring_case(names, ran.empty() ? value_of(rule.setting, name) : ran)
        .value_or(*find_ignoring_case(names, otherwise));
  };
  return fmt::format(
      "{},{}", algorithms.at(index_of(nccl_algorithms, rule.ran.algorithm, knob::algorithm, "Ring")),
      lower_cased(nccl_protocols.at(index_of(nccl_protocols, rule.ran.protocol, knob::protocol, "Simple"))));
}

std::string tuner_rules(const Advice& advice) {
  constexpr std::uint64_t largest_for_ll = 64 << 10;
  constexpr std::uint64_t no_limit = std::numeric_limits<std::int64_t>::max();
  std::string text = "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nNodes,nRanks\n";
  const bool sets_channels = most_channels_asked(advice) > 0;
  for (const auto& [key, ranges] : size_ranges(advice)) {
    const std::string collective = tuner_spelling(key.first);
    if (!find_ignoring_case(tuner_collectives, collective)) continue;
    for (const auto& [least, most, rule] : ranges) {
      // NCCL does not lower a rule's count for a small message, so the count is the one that ran.
      const int channels = sets_channels && rule->ran.blocks > 0 ? rule->ran.blocks : channels_asked(*rule);
      if (rule->ran.algorithm.empty() &&
          !(rule->setting.contains(knob::algorithm) && rule->setting.contains(knob::protocol))) {
        text += "# The results do not say which algorithm and protocol ran; check the next line's.\n";
      }
      text += fmt::format("{},{},{},{},{},-1,{}\n", collective, least, most, tuner_choice(*rule), channels,
                          key.second == 0 ? -1 : key.second);
    }
  }
  text +=
      "# Not measured. The plugin gives one channel to a call that no rule matches; 0 leaves the count to NCCL.\n"
      "# A rule must name an algorithm, so measure whatever matters to you and lands here.\n";
  for (const std::string_view collective : tuner_collectives) {
    text +=
        fmt::format("{0},0,{1},ring,ll,0,-1,-1\n{0},0,{2},ring,simple,0,-1,-1\n", collective, largest_for_ll, no_limit);
  }
  return text;
}

/// Each rule holds from its size, and each block from its number of ranks, up to the next. Algorithm 0 is Open MPI's
/// own choice.
std::string tuned_block(const TunedCollective& tuned, int ranks, const std::vector<SizeRange>& ranges) {
  constexpr int usual_fan_out = 4;
  std::vector<std::string> lines;
  if (ranges.front().least > 0) lines.emplace_back("0 0 0 0");
  for (const auto& [least, most, rule] : ranges) {
    const int algorithm = tuned.algorithm_number(value_of(rule->setting, knob::algorithm)).value_or(0);
    lines.push_back(fmt::format("{} {} {} {}", least, algorithm, usual_fan_out,
                                parse_number<int>(value_of(rule->setting, knob::segment)).value_or(0)));
  }
  lines.push_back(fmt::format("{} 0 0 0", ranges.back().most + 1));
  return fmt::format("{} # ranks\n{} # rules: least bytes, algorithm, fan-out, segment bytes\n{}\n", ranks,
                     lines.size(), fmt::join(lines, "\n"));
}

std::string tuned_rules(const Advice& advice) {
  const auto all = size_ranges(advice);
  std::vector<std::string> sections;
  for (const TunedCollective& tuned : tuned_collectives()) {
    const auto unmeasured = [](int ranks) { return fmt::format("{} # ranks\n1\n0 0 0 0\n", ranks); };
    std::map<int, std::string> blocks;
    for (const auto& [key, ranges] : all) {
      if (key.first != tuned.collective) continue;
      if (key.second > 0) blocks.insert({{1, unmeasured(1)}, {key.second + 1, unmeasured(key.second + 1)}});
      blocks[key.second] = tuned_block(tuned, key.second, ranges);
    }
    if (blocks.empty()) continue;
    sections.push_back(fmt::format("{} # {}\n{} # numbers of ranks\n", tuned.rule_id, tuned.name, blocks.size()));
    for (const auto& [ranks, block] : blocks) sections.back() += block;
  }
  return fmt::format("{} # collectives\n{}", sections.size(), fmt::join(sections, ""));
}

}  // namespace

std::vector<std::string> export_lines(const Study& study, const Advice& advice) {
  std::vector<Point> points;
  std::ranges::transform(advice.overall, std::back_inserter(points), &Showing::point);
  Environment variables = variables_of(study.library, advice.exports, points);
  if (const auto algorithm = variables.find("NCCL_ALGO"); algorithm != variables.end()) {
    algorithm->second = scoped_algorithm(study, algorithm->second, points);
  }
  return shell_lines(study, variables);
}

std::vector<std::string> rule_export_lines(const Study& study, const Advice& advice,
                                           const std::filesystem::path& path) {
  Environment variables =
      variables_of(study.library, beyond_rules(advice.rules.empty() ? advice.baseline : advice.rules.front().setting));
  if (study.library == Library::mpi) {
    variables["OMPI_MCA_coll_tuned_use_dynamic_rules"] = "1";
    variables["OMPI_MCA_coll_tuned_dynamic_rules_filename"] = path;
  } else {
    variables["NCCL_TUNER_PLUGIN"] = "libnccl-tuner-example.so";
    variables["NCCL_TUNER_CONFIG_FILE"] = path;
    if (const int channels = most_channels_asked(advice); channels > 0)
      variables["NCCL_MIN_CTAS"] = std::to_string(channels);
  }
  return shell_lines(study, variables);
}

std::string rule_file(const Study& study, const Advice& advice, const std::filesystem::path& path) {
  std::string text = fmt::format("# Rules for {}, from gpuperf coll-sweep{}. Use them with:\n", title_of(study.library),
                                 advice.is_confirmed ? "" : "; not confirmed by a fresh run");
  for (const std::string& line : rule_export_lines(study, advice, path)) text += fmt::format("#   {}\n", line);
  if (study.shares_gpus()) text += "# The ranks shared a GPU, so these rules say nothing about a real fabric.\n";
  return text + (study.library == Library::mpi ? tuned_rules(advice) : tuner_rules(advice));
}

}  // namespace gpuperf::coll
