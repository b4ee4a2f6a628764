#include "gemm/select/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "gemm/problem_rules.hpp"

namespace gpuperf::gemm {
namespace {

/// Bounds the memory of a program that keeps meeting new shapes, to about 10 MB.
constexpr std::size_t most_remembered = 1 << 17;

}  // namespace

std::string_view name_of(Match match) {
  constexpr auto names =
      std::to_array<std::string_view>({"exact", "sister", "assigned", "nearby", "model", "fallback", "forced"});
  return names.at(static_cast<std::size_t>(match));
}

Selector::Selector(LibrarySet libraries, Math math, const std::filesystem::path& miss_log)
    : libraries_(std::move(libraries)),
      math_(math),
      slots_(std::bit_ceil(libraries_.table.entries.size() * 3 / 2 + 2)),
      entries_(index_entries()),
      ranker_(libraries_.table, entries_, libraries_.device, math) {
  for (const Kernel& kernel : libraries_.table.kernels) table_kernels_.push_back(named(kernel, Match::exact, 0));
  if (!miss_log.empty()) miss_log_.emplace(miss_log);
}

std::vector<std::uint32_t> Selector::index_entries() {
  LibraryTable& table = libraries_.table;
  const auto standing = [&](std::uint32_t entry) {
    return std::tuple(entry >= libraries_.own_entries, table.entries[entry].us == 0, table.entries[entry].us);
  };
  std::vector<bool> is_in_use(table.entries.size());
  for (std::uint32_t i = 0; i < table.entries.size(); ++i) {
    TableEntry& entry = table.entries[i];
    entry.problem = key_of(entry.problem);
    if (obstacle(table.winner_of(entry), entry.problem, device(), math_)) continue;
    const Fingerprint fingerprint = fingerprint_of(entry.problem);
    Slot& slot = slots_[slot_of(fingerprint)];
    if (slot.entry != no_entry) {
      if (standing(slot.entry) <= standing(i)) continue;
      is_in_use[slot.entry] = false;
    }
    slot = {fingerprint, i, table.timed_of(entry).front().kernel, entry.us};
    is_in_use[i] = true;
  }
  std::vector<std::uint32_t> in_use;
  for (std::uint32_t i = 0; i < table.entries.size(); ++i) {
    if (is_in_use[i]) in_use.push_back(i);
  }
  return in_use;
}

std::size_t Selector::slot_of(Fingerprint fingerprint) const {
  for (std::size_t probe = fingerprint.low;; ++probe) {
    const std::size_t position = probe & (slots_.size() - 1);
    if (slots_[position].fingerprint == fingerprint || slots_[position].entry == no_entry) return position;
  }
}

const TableEntry* Selector::find(const Problem& problem) const {
  const Slot& slot = slots_[slot_of(fingerprint_of(key_of(problem)))];
  return slot.entry == no_entry ? nullptr : &libraries_.table.entries[slot.entry];
}

Selection Selector::select(const Problem& problem) const {
  const Problem key = key_of(problem);
  const Fingerprint fingerprint = fingerprint_of(key);
  if (const Slot& slot = slots_[slot_of(fingerprint)]; slot.entry < libraries_.own_entries && slot.us > 0) {
    Selection selection = table_kernels_[slot.kernel];
    selection.us = slot.us;
    return selection;
  }
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = remembered_.find(fingerprint); found != remembered_.end()) return found->second;
  }
  return select_anew(key);
}

Ranking Selector::rank(const Problem& problem) const {
  const Problem key = key_of(problem);
  if (!libraries_.deployment || device().id.backend == Backend::cpu) return ranker_.rank(key);
  Ranking ranking = ranker_.rank(key, libraries_.table.kernels);
  std::ranges::stable_sort(ranking.candidates, {}, &Candidate::predicted_us);
  for (Candidate& candidate : ranking.candidates) {
    if (candidate.obstacle || libraries_.deployment->has(candidate.kernel, key, device())) break;
    candidate.obstacle = "was not exported for such a layout";
    candidate.predicted_us = std::numeric_limits<double>::infinity();
  }
  return ranking;
}

Selection Selector::select_anew(const Problem& key) const {
  validate(key);
  const TableEntry* entry = find(key);
  const Ranking ranking = entry ? ranker_.rank(key, std::array{libraries_.table.winner_of(*entry)}) : rank(key);
  const Candidate* best = ranking.best();
  Match match = ranking.searched_all || ranking.neighbours.count == 0 ? Match::model : Match::nearby;
  if (entry) match = entry->us == 0 ? Match::assigned : Match::sister;
  Ranking last_resort;
  if (best == nullptr && libraries_.deployment) {
    last_resort = ranker_.rank(as_fallback_sees(key), std::array<Kernel, 1>{fallback_kernel});
    if (last_resort.best() != nullptr && !libraries_.deployment->has(fallback_kernel, as_fallback_sees(key), device()))
      throw InputError(fmt::format("the export has no {} kernels; export a problem of that type", name_of(key.type)));
    best = last_resort.best();
    match = Match::fallback;
  }
  if (!best) throw InputError(fmt::format("{} is too large for any kernel", short_description(key)));

  const std::unique_lock lock(mutex_);
  if (remembered_.size() >= most_remembered) remembered_.clear();
  const auto [found, is_new] =
      remembered_.try_emplace(fingerprint_of(key), named(best->kernel, match, best->predicted_us));
  if (is_new && miss_log_) miss_log_->add(key);
  return found->second;
}

Selection Selector::force(const Problem& problem, std::string_view kernel_name) const {
  validate(problem);
  const auto kernel = parse_kernel(kernel_name);
  if (!kernel) throw InputError(fmt::format("'{}' is not a kernel; --explain lists some", kernel_name));
  const Candidate candidate = ranker_.rank(problem, std::array{*kernel}).candidates.front();
  if (candidate.obstacle)
    throw InputError(fmt::format("{} cannot run {}: {}", kernel_name, short_description(problem), *candidate.obstacle));
  const std::unique_lock lock(mutex_);
  return named(*kernel, Match::forced, candidate.predicted_us);
}

Selection Selector::named(const Kernel& kernel, Match match, double us) const {
  const auto [found, is_new] = names_.try_emplace(kernel);
  if (is_new) found->second = name_of(kernel);
  return {&found->first, found->second, match, us};
}

}  // namespace gpuperf::gemm
