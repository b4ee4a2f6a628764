// Builds a study from files: our own results, CSV files of measurements, and the output of nccl-tests.

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "coll/measurement_table.hpp"
#include "coll/rows.hpp"
#include "coll/study_run.hpp"
#include "gpuperf/error.hpp"
#include "results/read.hpp"

namespace gpuperf::coll {
namespace {

constexpr const char* log_sweep = "logs";
/// Tells apart logs that do not say what was set.
constexpr const char* log_knob = "log";

/// From the lines "NCCL_BUFFSIZE set by environment to 4194304." of a log made with NCCL_DEBUG=INFO.
Setting setting_in_log(std::string_view text) {
  constexpr std::string_view marker = " set by environment to ";
  Setting setting;
  for (const std::string_view line : split_lines(text)) {
    const std::size_t at = line.find(marker);
    if (at == std::string_view::npos) continue;
    const std::string_view variable = line.substr(0, at).substr(line.substr(0, at).rfind(' ') + 1);
    std::string_view value = trimmed(line.substr(at + marker.size()));
    if (value.ends_with('.')) value.remove_suffix(1);
    if (is_variable(variable) && !value.empty()) setting[named_knob(variable).value_or(std::string(variable))] = value;
  }
  for (const char* unit : {"NCHANNELS", "CTAS"}) {
    const std::string least = fmt::format("NCCL_MIN_{}", unit);
    const std::string most = fmt::format("NCCL_MAX_{}", unit);
    if (!setting.contains(least) || setting[least] != value_of(setting, most)) continue;
    setting[knob::channels] = setting[least];
    setting.erase(least);
    setting.erase(most);
  }
  return setting;
}

/// The file's name without its ending, and without a last part such as "-r2" or "_replicate-1".
std::string log_label(const std::filesystem::path& file) {
  std::string stem = (file.extension() == ".gz" ? file.stem() : file).stem();
  std::string_view label = stem;
  const auto drop_trailing = [&](const char* letters) { label = label.substr(0, label.find_last_not_of(letters) + 1); };
  drop_trailing("0123456789");
  if (label.size() == stem.size()) return stem;
  drop_trailing("-_");
  const std::size_t word_at = label.find_last_of("-_.");
  constexpr auto words = std::to_array<std::string_view>({"r", "rep", "replicate", "run"});
  if (!find_ignoring_case(words, label.substr(word_at + 1))) return stem;
  return std::string(word_at == std::string_view::npos ? label : label.substr(0, word_at));
}

[[noreturn]] void throw_too_many_knobs(const std::filesystem::path& file) {
  throw InputError(file.string(), 0, fmt::format("sets more than {} knobs; remove some", most_knobs));
}

struct StudyFile {
  Study study;
  bool names_reference = false;
};

StudyFile read_study_file(const std::filesystem::path& file, const StudyHints& hints) {
  const std::string text = read_text(file);
  if (auto table = read_measurement_table(text, file, hints)) return {std::move(*table)};
  const results::Run run = results::parse_results(text, file).run;
  Study study = study_of_run(run, file);
  if (run.tool == tool_name) return {std::move(study), true};
  Setting setting = setting_in_log(text);
  if (setting.size() > most_knobs) throw_too_many_knobs(file);
  if (setting.empty()) setting[log_knob] = log_label(file);
  if (!run.failure.empty() && !study.has_failure()) {
    Observation& failed = study.observations.emplace_back();
    failed.point = hints.operation;
    if (const std::string* named = results::find_field(run.facts, "failed_collective"))
      failed.point.collective = *named;
    failed.outcome = results::Outcome::failed;
    failed.reason = run.failure;
  }
  for (Observation& seen : study.observations) {
    seen.sweep = log_sweep;
    seen.setting = setting;
  }
  std::erase_if(study.observations,
                [](const Observation& seen) { return seen.point.bytes == 0 && seen.outcome == results::Outcome::ok; });
  return {std::move(study)};
}

/// A layer moves one knob away from the reference, so that is the setting with most others one knob away. Of equals it
/// is the one in most sweeps, then the library's defaults, then the first.
Setting inferred_reference(const Study& study) {
  std::map<Setting, std::set<std::string>> sweeps_of;
  for (const Observation& seen : study.observations) sweeps_of[seen.setting].insert(seen.sweep);
  const std::vector<std::string> knobs = knobs_of(study);
  std::map<std::pair<std::string, Setting>, std::size_t> along_knob;
  for (const auto& [setting, sweeps] : sweeps_of) {
    for (const std::string& name : knobs) ++along_knob[{name, with_knob(setting, name, "")}];
  }
  std::map<Setting, std::tuple<std::size_t, std::size_t, bool>> claims;
  for (const auto& [setting, sweeps] : sweeps_of) {
    std::size_t neighbours = 0;
    for (const std::string& name : knobs) neighbours += along_knob.at({name, with_knob(setting, name, "")});
    claims[setting] = {neighbours, sweeps.size(), setting.empty()};
  }
  return std::ranges::max_element(study.observations, {},
                                  [&](const Observation& seen) { return claims.at(seen.setting); })
      ->setting;
}

void apply_hints(Study& study, const StudyHints& hints) {
  study.library = hints.library.value_or(study.library);
  const std::vector<std::string> knobs = knobs_of(study);
  for (const auto& [name, value] : hints.reference) {
    study.reference[name] = value;
    if (std::ranges::find(knobs, name) != knobs.end()) continue;
    for (Observation& seen : study.observations) seen.setting[name] = value;
  }
  for (Observation& seen : study.observations) {
    if (seen.point.ranks != 0 && hints.ranks && seen.point.ranks != hints.ranks) {
      throw InputError(
          fmt::format("the results are of {} ranks, not {}; leave --ranks out", seen.point.ranks, *hints.ranks));
    }
    seen.point.ranks = hints.ranks.value_or(seen.point.ranks);
  }
}

void merge_study(Study& into, Study from) {
  std::map<std::string, std::string> facts;
  for (const auto& [name, value] : into.facts) facts.emplace(name, value);
  for (const auto& [name, value] : from.facts) {
    if (const auto [known, is_new] = facts.emplace(name, value); is_new) {
      into.facts.push_back({name, value});
    } else if ((name == fact_name::device || name == fact_name::version) && known->second != value) {
      from.notes.push_back(fmt::format("The files differ in {}: {} and {}.", name, known->second, value));
    }
  }
  std::set<std::string> notes(into.notes.begin(), into.notes.end());
  for (std::string& note : from.notes) {
    if (notes.insert(note).second) into.notes.push_back(std::move(note));
  }
  std::ranges::move(from.observations, std::back_inserter(into.observations));
}

}  // namespace

Study read_study(std::span<const std::filesystem::path> files, const StudyHints& hints) {
  Study study;
  std::optional<Setting> reference;
  std::set<std::string> labels;
  for (const std::filesystem::path& file : files) {
    StudyFile next = read_study_file(file, hints);
    if (next.study.observations.empty()) throw InputError(file.string(), 0, "holds no measurements");
    if (knobs_of(next.study).size() > most_knobs) throw_too_many_knobs(file);
    if (study.observations.empty()) study.library = next.study.library;
    if (next.study.library != study.library) {
      throw InputError(file.string(), 0, "comes from another library than the first file; use `compare` for that");
    }
    if (next.names_reference && !reference) reference = next.study.reference;
    labels.insert(value_of(next.study.observations.front().setting, log_knob));
    merge_study(study, std::move(next.study));
  }
  if (labels.size() == 1 && !reference) {
    const bool is_constant = std::ranges::all_of(study.observations, [&](const Observation& seen) {
      return value_of(seen.setting, log_knob) == *labels.begin();
    });
    for (Observation& seen : study.observations) {
      // Logs that say nothing of their setting are one plain run, and get the axes of one.
      if (is_constant && seen.setting.erase(log_knob) > 0 && seen.sweep == log_sweep)
        seen.sweep = sweep_name::reference;
    }
  }
  study.reference = reference ? *reference : inferred_reference(study);
  apply_hints(study, hints);
  return study;
}

}  // namespace gpuperf::coll
