#include "sort/tune/tuning_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/preset.hpp"
#include "sort/bench/axes.hpp"

namespace gpuperf::sort {
namespace {

constexpr std::string_view tuning_format = "gpuperf-sort-tuning";
constexpr int tuning_version = 1;

results::Fields subject_axes(const Subject& subject) {
  results::Fields axes = axes_of({.format = subject.format, .offset_bytes = subject.offset_bytes});
  std::erase_if(axes, [&](const results::Field& axis) {
    return axis.name == "Elements" || axis.name == "Entropy" || axis.name == "Data" ||
           (axis.name == "OffsetT" && subject.target == Target::ours);
  });
  return axes;
}

/// A JSON string is a TOML string too, and comes with its line end.
std::string toml_line(std::string_view key, std::string_view text) {
  return fmt::format("{} = {}", key, JsonWriter(0).value(text).finish());
}

TuningEntry read_entry(const ConfigNode& table, const DeviceInfo& device) {
  const auto target = static_cast<Target>(table.at("sort").as_choice(target_names));
  std::vector<std::string_view> keys = knob_names(target);
  TuningEntry entry{.score = table.find("score") ? table.at("score").as_number() : 1};
  for (const std::string_view knob : keys)
    entry.variant.push_back(static_cast<int>(table.at(knob).as_integer(0, 1024)));

  SortCase sort_case;
  const results::Fields axes = subject_axes({target});
  for (const results::Field& axis : axes) {
    keys.emplace_back(axis.name);
    const std::string& value = table.at(axis.name).as_string();
    table.at(axis.name).place().locate_errors([&] { set_axis(sort_case, axis.name, value); });
  }
  keys.insert(keys.end(), {"sort", "score"});
  table.allow_only(keys);
  entry.subject = {target, sort_case.format, sort_case.offset_bytes};
  if (target == Target::ours) {
    if (const std::string problem = policy_problem(policy_of(entry.variant), sort_case.format, device);
        !problem.empty())
      table.fail(problem);
  } else if (const CubPolicy policy = cub_policy_of(entry.variant);
             policy.items == 0 || policy.threads == 0 || policy.threads % 32 != 0) {
    table.fail("ipt must be positive, and tpb a positive multiple of 32");
  }
  return entry;
}

const TuningEntry* entry_for(const Tuning& tuning, const Subject& subject) {
  const auto found = std::ranges::find(tuning.entries, subject, &TuningEntry::subject);
  return found == tuning.entries.end() ? nullptr : &*found;
}

}  // namespace

Policy Tuning::policy_for(Format format, const DeviceInfo& device) const {
  const TuningEntry* entry = entry_for(*this, {Target::ours, format});
  return entry ? policy_of(entry->variant) : default_policy(format, device);
}

CubPolicy Tuning::cub_policy_for(Format format, int offset_bytes) const {
  const TuningEntry* entry = entry_for(*this, {Target::cub, format, offset_bytes});
  return entry ? cub_policy_of(entry->variant) : CubPolicy();
}

void Tuning::set(const TuningEntry& entry) {
  std::erase_if(entries, [&](const TuningEntry& other) { return other.subject == entry.subject; });
  entries.push_back(entry);
}

Tuning read_tuning(const std::filesystem::path& file, const DeviceInfo& device) {
  const ConfigNode root = parse_preset("sort-bench", read_text(file), file);
  if (!root.find("format") || root.at("format").as_string() != tuning_format) {
    throw InputError(file.string(), 0, "is not a tuning from gpuperf sort-bench --tune");
  }
  if (const auto version = root.at("version").as_integer(1); version > tuning_version)
    root.at("version").fail(describe_newer_version(tuning_format, version, tuning_version));
  root.allow_only({"format", "version", "device", "architecture", "tuning"});
  Tuning tuning{.device_name = root.at("device").as_string(), .architecture = root.at("architecture").as_string()};
  if (tuning.architecture != device.architecture) {
    root.at("architecture")
        .fail(fmt::format("this tuning is for {}, and the device is {}; tune again", tuning.architecture,
                          device.architecture));
  }
  for (const ConfigNode& table : root.at_or_null("tuning").items()) tuning.set(read_entry(table, device));
  return tuning;
}

std::string to_toml(const Tuning& tuning) {
  std::string text = toml_line("format", tuning_format) + fmt::format("version = {}\n", tuning_version) +
                     toml_line("device", tuning.device_name) + toml_line("architecture", tuning.architecture);
  for (const auto& [subject, variant, score] : tuning.entries) {
    text += "\n[[tuning]]\n" + toml_line("sort", target_names.at(static_cast<std::size_t>(subject.target)));
    for (const results::Field& axis : subject_axes(subject)) text += toml_line(axis.name, axis.value);
    const auto knobs = knob_names(subject.target);
    for (std::size_t i = 0; i < knobs.size(); ++i) text += fmt::format("{} = {}\n", knobs[i], variant[i]);
    text += fmt::format("score = {:.4f}\n", score);
  }
  return text;
}

std::string to_cub_source(const Tuning& tuning) {
  std::string text;
  for (const auto& [subject, variant, score] : tuning.entries) {
    if (subject.target != Target::cub) continue;
    const CubPolicy policy = cub_policy_of(variant);
    text += fmt::format("{}// {}: {}, score {:.4f}\n", text.empty() ? "" : "\n", describe(subject),
                        variant_name(Target::cub, variant), score);
    if (key_bytes(subject.format) < 4) {
      text += fmt::format(
          "template <> struct sm{}_small_key_tuning<{}, {}, {}> {{ static constexpr int threads = {}; static constexpr "
          "int items = {}; }};\n",
          tuning.architecture.substr(3), key_bytes(subject.format), subject.format.value_bytes, subject.offset_bytes,
          policy.threads, policy.items);
    } else {
      text += fmt::format(
          "using OnesweepPolicyKey{} = AgentRadixSortOnesweepPolicy<{}, {}, DominantT, 1, "
          "RADIX_RANK_MATCH_EARLY_COUNTS_ANY, "
          "BLOCK_SCAN_RAKING_MEMOIZE, RADIX_SORT_STORE_DIRECT, ONESWEEP_RADIX_BITS>;\n",
          8 * key_bytes(subject.format), policy.threads, policy.items);
    }
  }
  return text;
}

std::string describe(const Subject& subject) { return results::to_string(subject_axes(subject)); }

}  // namespace gpuperf::sort
