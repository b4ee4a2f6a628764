#pragma once

#include <fmt/format.h>

#include <span>
#include <vector>

#include "exch/validator/model.hpp"

namespace gpuperf::exch::validator {

/// Ends the validation; find_violation catches it.
class RuleBroken : public std::exception {
 public:
  explicit RuleBroken(Violation found) : violation(std::move(found)) {}
  Violation violation;
};

template <class... Values>
[[noreturn, gnu::cold]] void fail(const char* rule, std::size_t tile, Time cycle, fmt::format_string<Values...> cause,
                                  Values... values) {
  throw RuleBroken(
      {rule, static_cast<std::uint16_t>(tile), cycle, fmt::vformat(cause, fmt::make_format_args(values...))});
}

struct Send {
  Time start = 0;
  Time items = 0;
  std::uint32_t address = 0;
  std::uint32_t mode = 0;

  bool wide() const { return mode >= 4; }
};

enum class Stream : std::uint8_t { mux, pointer };

struct Control {
  Time cycle = 0;
  Stream stream = Stream::mux;
  std::uint32_t value = 0;

  auto operator<=>(const Control&) const = default;
};

/// What a row does, in order of time.
struct RowEffects {
  std::vector<Send> sends;
  std::vector<Control> controls;
  Time length = 0;
};

/// Runs a row. Fails with R10 unless it is made of known instructions, properly joined and aligned.
RowEffects run_row(std::span<const std::uint32_t> row, std::size_t tile);

/// The send that carries each transfer. Fails unless transfers and sends go together one to one.
std::vector<const Send*> match_sends(const Phase& phase, std::span<const RowEffects> rows,
                                     std::span<const std::uint32_t> bases);

}  // namespace gpuperf::exch::validator
