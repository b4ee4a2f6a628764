// The text that nccl-tests and rccl-tests print, with whatever launchers and NCCL's own log mix into it.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "results/readers/collective_rows.hpp"
#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

using Words = std::vector<std::string_view>;

bool is_whole_number(std::string_view word) { return parse_number<std::uint64_t>(word).has_value(); }
bool is_figure(std::string_view word) { return word == "N/A" || parse_number<double>(word.substr(0, word.find('*'))); }

/// Without mpirun's "[1,0]<stdout>:" or srun's "0: ".
std::string_view without_rank_label(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return line;
  const std::string_view label = trimmed(line.substr(0, colon));
  const bool labelled = label.ends_with("<stdout>") || label.ends_with("<stderr>") || is_whole_number(label);
  return labelled ? line.substr(colon + 1) : line;
}

std::string_view word_after(std::string_view line, std::string_view marker) {
  const std::string_view rest = trimmed(line.substr(line.find(marker) + marker.size()));
  return rest.substr(0, rest.find_first_of(" +"));
}

/// Which columns the table has. The default is that of versions since 2.13.
struct CollectiveLayout {
  bool has_redop = true;
  bool has_root = true;
  bool counts_wrong = true;  ///< Older versions print the largest deviation instead, and judge it in the footer.
  std::size_t half_width = 4;
  std::size_t check_offset = 3;
  std::vector<bool> in_place = {false, true};

  void read_titles(const Words& titles, bool only_in_place) {
    const auto has = [&](std::string_view title) { return std::ranges::find(titles, title) != titles.end(); };
    has_redop = has("redop");
    has_root = has("root");
    counts_wrong = !has("error");
    const auto first = std::ranges::find(titles, "algbw");
    const auto second = std::find(first + 1, titles.end(), "algbw");
    const auto check = std::find(first, second, counts_wrong ? "#wrong" : "error");
    check_offset = check == second ? 3 : check - first + 1;
    half_width = std::max<std::size_t>(second == titles.end() ? 0 : second - first, check_offset + 1);
    in_place = second == titles.end() ? std::vector{only_in_place} : std::vector{false, true};
  }
};

/// One run of one program.
struct CollectiveSection {
  std::string collective;
  std::size_t ranks = 0;
  CollectiveLayout layout;
  std::vector<CollectiveRow> rows;
  bool started = false;
  bool has_settings = false;
  bool has_footer = false;
  bool failed = false;

  /// Older logs do not name the collective, but its columns, its bandwidth factor and its checks nearly always do.
  std::string inferred_collective() const {
    const CollectiveRow& best = *std::ranges::max_element(rows, {}, &CollectiveRow::algbw);
    const double factor = best.busbw / best.algbw;
    const bool reduces = !best.redop.empty() && best.redop != "none";
    if (!best.root.empty() && best.root != "-1") {
      if (reduces) return "reduce";
      return factor < 0.999 ? "gather or scatter" : "broadcast";
    }
    const bool checked = rows.front().wrong_count.has_value();
    const bool only_one_half_checked = checked && !rows.back().wrong_count;
    if (reduces && only_one_half_checked) return "sendrecv";
    if (reduces && factor < 0.999 && ranks != 1) return "reduce_scatter";
    if (reduces) return std::abs(factor - 1) < 1e-3 && ranks > 2 ? "sendrecv" : "all_reduce";
    if (only_one_half_checked || (layout.has_redop && best.redop.empty())) return "alltoall";
    return checked || !layout.has_redop ? "all_gather" : "all_gather or alltoall";
  }
};

class CollectiveLog {
 public:
  explicit CollectiveLog(const TextFile& file) : file_(file) {}

  Run read() {
    for (const std::string_view labelled : split_lines(file_.text)) {
      ++line_number_;
      const std::string_view line = trimmed(without_rank_label(labelled));
      read_facts(line);
      if (mentions(line, ": Test ") && (mentions(line, " failure") || mentions(line, " timeout"))) {
        fail_section(line);
      } else if (line.starts_with('#')) {
        read_comment(trimmed(line.substr(1)));
      } else {
        read_row_piece(split_words(without_log_message(line)));
      }
    }
    finish_section();
    if (run_.failure.empty() && cut_at_line_ != 0) file_.fail_cut_short(cut_at_line_, "a run ends without its footer");
    return std::move(run_);
  }

 private:
  void add_fact(std::string name, std::string_view value) {
    if (!find_field(run_.facts, name)) run_.facts.push_back({std::move(name), std::string(value)});
  }

  void read_facts(std::string_view line) {
    if (mentions(line, "ccl-tests: Version")) run_.tool = "rccl-tests";
    if (mentions(line, "NCCL version ")) add_fact("nccl", word_after(line, "NCCL version "));
    if (!mentions(line, "nccl-tests version ")) return;
    add_fact("nccl-tests", word_after(line, "nccl-tests version "));
    if (const auto code = parse_number<int>(line.substr(line.rfind('=') + 1)))
      add_fact("nccl", nccl_version_name(*code));
  }

  void fail_section(std::string_view reason) {
    section_.failed = true;
    if (!section_.collective.empty()) add_fact("failed_collective", section_.collective);
    if (run_.failure.empty()) run_.failure = reason;
  }

  void read_comment(std::string_view comment) {
    const Words words = split_words(comment);
    if (words.empty()) return;
    const bool names_program = comment.starts_with("Collective test starting");
    const bool is_titles = words[0] == "size" && std::ranges::find(words, "algbw") != words.end();
    if (names_program || words[0] == "nThread" || words[0] == "nccl-tests") {
      if (section_.has_settings || !section_.rows.empty()) finish_section();
      section_.started = true;
      section_.has_settings = words[0] == "nThread";
      if (names_program) section_.collective = collective_name(words.back());
    } else if (is_titles) {
      if (section_.has_footer) finish_section();
      section_.started = true;
      section_.layout.read_titles(words, only_in_place_);
    } else if (words[0] == "Rank") {
      ++section_.ranks;
      hosts_.insert(word_after(comment, " on "));
      if (mentions(comment, "]")) add_fact("device", trimmed(comment.substr(comment.find(']') + 1)));
    } else if (comment.starts_with("Out of bounds") || comment.starts_with("Avg bus")) {
      require_no_pending_row();
      section_.has_footer = words[0] == "Avg" && words.size() > 3;
      if (words.back() == "FAILED") fail_section(fmt::format("{}", fmt::join(words, " ")));
    } else if (words[0].ends_with("-place")) {
      only_in_place_ = words[0] == "in-place";
    }
  }

  /// A row is printed in three pieces, and NCCL's "host:pid:tid [device] NCCL INFO ..." can be glued to any of them.
  std::string_view without_log_message(std::string_view line) {
    if (!mentions(line, " NCCL ") && !mentions(line, " RCCL ")) return line;
    const std::string_view before = line.substr(0, line.find(':'));
    const std::size_t word_at = before.rfind(' ') + 1;
    if (word_at == 0) {
      hosts_.insert(before);
      return "";
    }
    const std::string_view glued = before.substr(word_at);
    for (std::size_t kept = 0; kept < std::min<std::size_t>(glued.size(), 32); ++kept) {
      if (hosts_.contains(glued.substr(kept))) return before.substr(0, word_at + kept);
    }
    const std::size_t kept = glued.starts_with("N/A") ? 3 : glued.find_first_not_of("-.0123456789");
    return before.substr(0, word_at + std::min(kept, glued.size()));
  }

  void read_row_piece(const Words& words) {
    if (words.size() >= 3 && is_whole_number(words[0]) && is_whole_number(words[1]) && !is_figure(words[2])) {
      require_no_pending_row();
      if (section_.has_footer) finish_section();
      section_.started = true;
      pending_line_ = line_number_;
    } else if (pending_.empty() || words.empty() || !is_figure(words[0])) {
      return;
    }
    pending_.insert(pending_.end(), words.begin(), words.end());
    const CollectiveLayout& layout = section_.layout;
    const bool has_redop = layout.has_redop && pending_.size() > 3 && !is_figure(pending_[3]);
    std::size_t at = 3 + static_cast<std::size_t>(has_redop) + static_cast<std::size_t>(layout.has_root);
    if (pending_.size() < at + layout.in_place.size() * layout.half_width) return;
    CollectiveRow row{.bytes = *parse_number<std::uint64_t>(pending_[0]),
                      .type = std::string(pending_[2]),
                      .redop = std::string(has_redop ? pending_[3] : ""),
                      .root = std::string(layout.has_root ? pending_[at - 1] : "")};
    for (const bool in_place : layout.in_place) {
      row.in_place = in_place;
      row.time_us = file_.number(pending_[at], pending_line_);
      row.resolution_us = printed_step(pending_[at]);
      row.algbw = file_.number(pending_[at + 1], pending_line_);
      row.busbw = file_.number(pending_[at + 2], pending_line_);
      row.wrong_count = wrong_count(pending_[at + layout.check_offset]);
      section_.rows.push_back(row);
      at += layout.half_width;
    }
    pending_.clear();
  }

  std::optional<double> wrong_count(std::string_view check) const {
    if (check == "N/A") return std::nullopt;
    if (check.ends_with('*')) return 1;  // How rccl-tests marks a deviation that is too large.
    return section_.layout.counts_wrong ? file_.number(check, pending_line_) : 0;
  }

  void require_no_pending_row() {
    if (!pending_.empty() && !section_.failed) file_.fail(pending_line_, "this row has too few columns for its titles");
    pending_.clear();
  }

  void finish_section() {
    if (section_.started && !section_.has_footer && !section_.failed && cut_at_line_ == 0) cut_at_line_ = line_number_;
    if (!section_.rows.empty()) {
      add_collective_cases(run_, section_.collective.empty() ? section_.inferred_collective() : section_.collective,
                           section_.ranks, section_.rows);
    }
    section_ = {};
    pending_.clear();
  }

  const TextFile& file_;
  Run run_{.tool = "nccl-tests"};
  CollectiveSection section_;
  std::set<std::string_view> hosts_;
  Words pending_;  ///< The row so far.
  std::size_t pending_line_ = 0;
  std::size_t line_number_ = 0;
  std::size_t cut_at_line_ = 0;
  bool only_in_place_ = false;
};

}  // namespace

std::optional<Run> read_nccl_log(const TextFile& file) {
  for (const char* sign : {"# nThread ", "# nccl-tests version", "# Collective test starting", "# Avg bus bandwidth",
                           "Test NCCL failure", "Test CUDA failure", "Test HIP failure", "algbw   busbw"}) {
    if (mentions(file.text, sign)) return CollectiveLog(file).read();
  }
  return std::nullopt;
}

}  // namespace gpuperf::results::readers
