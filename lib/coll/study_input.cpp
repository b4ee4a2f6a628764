// Builds a study from files: our own results, CSV files of measurements, and the output of nccl-tests.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "coll/rows.hpp"
#include "coll/study_run.hpp"
#include "gpuperf/error.hpp"
#include "results/read.hpp"

namespace gpuperf::coll {
namespace {

/// Tells apart logs that do not say what was set.
constexpr const char* log_knob = "log";

constexpr auto spreadsheet_footers = std::to_array<std::string_view>({"total", "totals", "grand total"});

/// The titles of the size and the time, if the text is such a table.
std::optional<std::array<std::string_view, 2>> measurement_titles(std::string_view text) {
  for (const std::string_view size : {"size_bytes", "bytes", "size"}) {
    for (const std::string_view time : {"time_us", "us", "median_us"}) {
      if (const std::array titles = {size, time}; CsvTable::has_header(text, titles)) return titles;
    }
  }
  return std::nullopt;
}

class MeasurementTable {
 public:
  MeasurementTable(std::string_view text, const std::string& file, std::span<const std::string_view, 2> titles)
      : table_(text, file, titles), bytes_(*table_.find_column(titles[0])), time_(*table_.find_column(titles[1])) {
    std::set<std::size_t> taken = {bytes_, time_};
    for (const char* title : {"sweep", "collective", "type", "op", "redop", "root", "ranks", "replicate", "cycle",
                              "count", "check", "wrong", "reason", "in_place_us", "algbw", "busbw"}) {
      if (const auto column = table_.find_column(title)) taken.insert(columns_[title] = *column);
    }
    // Other columns are knobs if they come before the time, or have a knob's name.
    for (std::size_t column = 0; column < table_.header().cells.size(); ++column) {
      const std::string& title = table_.header().cells[column];
      const auto named = named_knob(title);
      if (taken.contains(column) || title.empty() || (!named && column > time_)) continue;
      if (!knobs_.emplace(named.value_or(title), column).second) {
        table_.fail(table_.header(), fmt::format("two columns give {}; remove one", named.value_or(title)));
      }
    }
  }

  Study read(const StudyHints& hints) const {
    Study study{.library = knobs_.contains(knob::segment) ? Library::mpi : Library::nccl};
    std::map<std::tuple<std::string, Setting, Point, std::string>, std::size_t> positions;
    std::map<std::string, std::string> spellings = {{sweep_name::interaction, sweep_name::interaction}};
    const auto usual_spelling = [&](const std::string& word) {
      return spellings.emplace(lower_cased(word), word).first->second;
    };
    for (const CsvRow& row : table_.rows()) {
      if (find_ignoring_case(spreadsheet_footers, row.cells.front())) continue;
      Observation blank;
      blank.sweep = cell(row, "sweep").empty() ? "measurements" : usual_spelling(cell(row, "sweep"));
      blank.setting = setting_of(row);
      for (auto& [name, value] : blank.setting) value = is_variable(name) ? value : usual_spelling(value);
      blank.point = point_of(row, hints.operation);
      const auto [position, is_new] = positions.try_emplace(
          {blank.sweep, blank.setting, blank.point, cell(row, "replicate")}, study.observations.size());
      if (is_new) study.observations.push_back(std::move(blank));
      add_sample(study.observations[position->second], row);
    }
    return study;
  }

 private:
  std::string cell(const CsvRow& row, const char* title) const {
    const auto column = columns_.find(title);
    return column == columns_.end() ? "" : row.cells[column->second];
  }

  std::int64_t whole_number(const CsvRow& row, std::size_t column, std::int64_t least) const {
    const std::int64_t number = table_.integer(row, column);
    if (number < least) table_.fail(row, fmt::format("{} cannot be {}", table_.header().cells[column], number));
    return number;
  }

  /// Cells such as 4M are sizes too.
  std::uint64_t size_at(const CsvRow& row, std::size_t column) const {
    if (row.cells[column].find_first_of("KMGkmg") == std::string::npos) return whole_number(row, column, 0);
    try {
      return parse_bytes(row.cells[column]);
    } catch (const InputError& error) {
      table_.fail(row, error.what());
    }
  }

  double time_at(const CsvRow& row, std::size_t column) const {
    const double us = table_.number(row, column);
    if (us <= 0 || !std::isfinite(us)) table_.fail(row, fmt::format("a time must be above 0, not {}", us));
    return us;
  }

  Setting setting_of(const CsvRow& row) const {
    Setting setting;
    for (const auto& [name, column] : knobs_) {
      if (row.cells[column].empty() || equal_ignoring_case(row.cells[column], "default")) continue;
      const bool is_number = named_knob(name) && name != knob::algorithm && name != knob::protocol;
      setting[name] = is_number ? std::to_string(size_at(row, column)) : row.cells[column];
    }
    return setting;
  }

  Point point_of(const CsvRow& row, Point point) const {
    const auto small_number = [&](const char* title, int least) {
      return static_cast<int>(std::min<std::int64_t>(whole_number(row, columns_.at(title), least), most_repeats));
    };
    try {
      if (const std::string name = cell(row, "collective"); !name.empty()) {
        point.collective = collective_names.at(static_cast<std::size_t>(parse_collective(name)));
      }
    } catch (const InputError& error) {
      table_.fail(row, error.what());
    }
    if (columns_.contains("type")) point.type = lower_cased(cell(row, "type"));
    if (columns_.contains("op") || columns_.contains("redop")) {
      point.reduction = lower_cased(cell(row, columns_.contains("op") ? "op" : "redop"));
    }
    if (!cell(row, "root").empty()) point.root = small_number("root", -1);
    if (!cell(row, "ranks").empty()) point.ranks = small_number("ranks", 1);
    point.bytes = size_at(row, bytes_);
    return point;
  }

  void add_sample(Observation& seen, const CsvRow& row) const {
    Check check = static_cast<Check>(find_ignoring_case(check_names, cell(row, "check")).value_or(0));
    if (const auto wrong = parse_number<double>(cell(row, "wrong"))) check = *wrong == 0 ? Check::pass : Check::fail;
    seen.out_of_place.check = std::max(seen.out_of_place.check, check);
    const std::string reason = cell(row, "reason");
    if (check == Check::fail) {
      seen.outcome = results::Outcome::failed;
      seen.reason = reason.empty() ? "failed its check" : reason;
    } else if (!reason.empty() && row.cells[time_].empty()) {
      seen.outcome = results::Outcome::skipped;
      seen.reason = reason;
    }
    if (seen.outcome != results::Outcome::ok && row.cells[time_].empty()) return;
    seen.out_of_place.samples_us.push_back(time_at(row, time_));
    if (!cell(row, "in_place_us").empty()) seen.in_place.samples_us.push_back(time_at(row, columns_.at("in_place_us")));
  }

  CsvTable table_;
  std::size_t bytes_;
  std::size_t time_;
  std::map<std::string, std::size_t> columns_;
  std::map<std::string, std::size_t> knobs_;
};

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

struct StudyFile {
  Study study;
  bool names_reference = false;
};

StudyFile read_study_file(const std::filesystem::path& file, const StudyHints& hints) {
  const std::string text = read_text(file);
  if (const auto titles = measurement_titles(text)) return {MeasurementTable(text, file, *titles).read(hints)};
  const results::Run run = results::parse_results(text, file).run;
  Study study = study_of_run(run, file);
  if (run.tool == tool_name) return {std::move(study), true};
  Setting setting = setting_in_log(text);
  if (setting.empty()) setting[log_knob] = log_label(file);
  if (!run.failure.empty() && !study.has_failure()) {
    Observation& failed = study.observations.emplace_back();
    failed.point = hints.operation;
    failed.outcome = results::Outcome::failed;
    failed.reason = run.failure;
  }
  for (Observation& seen : study.observations) {
    seen.sweep = "logs";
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
  for (const auto& [name, value] : from.facts) {
    const auto known = std::ranges::find(into.facts, name, &results::Field::name);
    if (known == into.facts.end()) {
      into.facts.push_back({name, value});
    } else if ((name == fact_name::device || name == fact_name::version) && known->value != value) {
      from.notes.push_back(fmt::format("The files differ in {}: {} and {}.", name, known->value, value));
    }
  }
  for (std::string& note : from.notes) {
    if (std::ranges::find(into.notes, note) == into.notes.end()) into.notes.push_back(std::move(note));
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
      if (is_constant) seen.setting.erase(log_knob);
    }
  }
  study.reference = reference ? *reference : inferred_reference(study);
  apply_hints(study, hints);
  return study;
}

}  // namespace gpuperf::coll
