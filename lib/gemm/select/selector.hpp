#pragma once

#include <map>
#include <optional>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "gemm/select/library_set.hpp"
#include "gemm/select/miss_log.hpp"
#include "gemm/select/problem_key.hpp"
#include "gemm/select/ranker.hpp"

namespace gpuperf::gemm {

/// How a kernel was chosen. gpuperf-gemm-select(1) explains each.
enum class Match : std::uint8_t { exact, sister, assigned, nearby, model, fallback, forced };

std::string_view name_of(Match match);

/// It refers into its Selector.
struct Selection {
  const Kernel* kernel = nullptr;
  std::string_view name;  ///< A zero byte follows it.
  Match match = Match::exact;
  double us = 0;  ///< Measured for an exact match, and else predicted.
};

/// What to prepare the selection's kernel for.
inline Problem problem_to_run(const Problem& problem, const Selection& selection) {
  return selection.match == Match::fallback ? as_fallback_sees(problem) : problem;
}

/// Chooses kernels from a set of libraries. The answer depends on nothing but them and the problem. Thread-safe.
class Selector {
 public:
  /// Problems with no exact match go to `miss_log`, if it is not empty.
  Selector(LibrarySet libraries, Math math, const std::filesystem::path& miss_log = {});

  /// Throws InputError for an invalid problem, or one that no kernel can run.
  Selection select(const Problem& problem) const;
  /// Throws InputError unless that kernel can run the problem.
  Selection force(const Problem& problem, std::string_view kernel_name) const;

  /// The entry that matches exactly, or null.
  const TableEntry* find(const Problem& problem) const;
  /// What `select` weighs if there is none.
  Ranking rank(const Problem& problem) const;

  const LibrarySet& libraries() const { return libraries_; }
  const DeviceInfo& device() const { return libraries_.device; }
  Math math() const { return math_; }
  const Ranker& ranker() const { return ranker_; }
  /// The entries in use: for each problem, the best measurement of a kernel that may run.
  std::span<const std::uint32_t> entries() const { return entries_; }

 private:
  using KernelNames = std::map<Kernel, std::string>;
  static constexpr std::uint32_t no_entry = -1;
  struct alignas(32) Slot {
    Fingerprint fingerprint;
    std::uint32_t entry = no_entry;
    std::uint32_t kernel = 0;
    float us = 0;
  };

  std::vector<std::uint32_t> index_entries();
  /// The slot that holds it, or else the empty one where it belongs.
  std::size_t slot_of(Fingerprint fingerprint) const;
  Selection select_anew(const Problem& key) const;
  /// With the mutex held.
  Selection named(const Kernel& kernel, Match match, double us) const;

  LibrarySet libraries_;
  Math math_;
  std::vector<Slot> slots_;  ///< A hash table with open addressing.
  std::vector<std::uint32_t> entries_;
  Ranker ranker_;
  std::vector<Selection> table_kernels_;
  mutable std::optional<MissLog> miss_log_;

  mutable std::shared_mutex mutex_;
  mutable KernelNames names_;
  mutable std::unordered_map<Fingerprint, Selection, Fingerprint::Hash> remembered_;
};

}  // namespace gpuperf::gemm
