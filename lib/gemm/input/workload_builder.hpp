#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/config_node.hpp"
#include "gemm/input/workload.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::gemm {

/// The most problems that ranges and lists may multiply out to, over all inputs.
inline constexpr std::int64_t max_expanded_problems = 1'000'000;

struct InputPlace {
  std::string_view file;
  std::size_t line = 0;

  [[noreturn]] void fail(std::string_view cause) const { throw InputError(file, line, cause); }

  /// What `step` returns. An InputError from it, which has only a cause, is given this place.
  template <class Step>
  auto locate_errors(const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }
};

inline InputPlace place_of(const ConfigNode& node) { return {*node.file, node.line}; }

/// What the readers of each kind of file add to.
class WorkloadBuilder {
 public:
  void add(const Problem& problem, std::int64_t calls, std::optional<std::size_t> tensile_group = std::nullopt);
  std::size_t add_tensile_group(TensileGroup group);
  void skip(InputPlace place, const std::string& reason, std::int64_t count = 1);
  void note(std::string text) { named_in_notes_[std::move(text)]; }
  /// Names under one heading share a note.
  void note(const std::string& heading, std::string name) { named_in_notes_[heading].insert(std::move(name)); }
  /// To be called before multiplying out `count` problems: fails if that would pass the limit.
  void announce_expansion(InputPlace place, double count);

  Workload finish() &&;

 private:
  Workload workload_;
  std::map<Problem, std::size_t> entry_positions_;
  std::map<std::string, std::size_t> omission_positions_;
  std::map<std::string, std::set<std::string>> named_in_notes_;
  double expanded_count_ = 0;
};

}  // namespace gpuperf::gemm
