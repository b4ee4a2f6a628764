#include "base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf {
namespace {

struct Quantity {
  double number = 0;
  std::string unit;  ///< In lower case.
};

/// Takes a number that is not negative, and the unit after it, from the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  const std::string_view unit = text.substr(0, text.find_first_of("0123456789."));
  text.remove_prefix(unit.size());
  return Quantity{number, lower_cased(trimmed(unit))};
}

}  // namespace

std::optional<double> microseconds_per(std::string_view unit) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array units = {Unit{"ns", 1e-3}, Unit{"us", 1},  Unit{"µs", 1},    Unit{"ms", 1e3}, Unit{"s", 1e6},
                                Unit{"sec", 1e6}, Unit{"m", 6e7}, Unit{"min", 6e7}, Unit{"h", 36e8}, Unit{"d", 864e8}};
  const auto* found = std::ranges::find(units, unit, &Unit::first);
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

Seconds parse_duration(std::string_view text) {
  constexpr Seconds longest = std::chrono::years(10);
  std::string_view rest = trimmed(text);
  if (const auto seconds = parse_number<double>(rest); seconds && std::isfinite(*seconds) && *seconds >= 0) {
    return std::min(Seconds(*seconds), longest);
  }
  double total_us = 0;
  do {
    const auto part = take_quantity(rest);
    const auto scale = part ? microseconds_per(part->unit) : std::nullopt;
    if (!scale) throw InputError(fmt::format("'{}' is not a duration; write it like 90s, 10m or 1h30m", text));
    total_us += part->number * *scale;
  } while (!rest.empty());
  return std::min(Seconds(total_us / 1e6), longest);
}

std::uint64_t parse_bytes(std::string_view text) {
  std::string_view rest = trimmed(text);
  if (const auto whole = parse_number<std::uint64_t>(rest)) return *whole;
  if (rest.starts_with("2^")) {
    if (const auto power = parse_number<unsigned>(rest.substr(2)); power && *power < 64) return 1ULL << *power;
  } else if (const auto size = take_quantity(rest); size && rest.empty()) {
    std::string_view unit = size->unit;
    const std::size_t prefix = std::string_view("kmgt").find(unit.empty() ? ' ' : unit.front());
    const bool has_prefix = prefix != std::string_view::npos;
    if (has_prefix) unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
    const double bytes = std::ldexp(size->number, has_prefix ? 10 * static_cast<int>(prefix + 1) : 0);
    if ((unit.empty() || unit == "b") && bytes < 0x1p64 && (has_prefix || bytes == std::floor(bytes))) {
      return static_cast<std::uint64_t>(bytes);
    }
  }
  throw InputError(fmt::format("'{}' is not a size in bytes; write it like 4096, 512K, 4M or 2^20", text));
}

double parse_percent(std::string_view text) {
  std::string_view rest = trimmed(text);
  const auto share = take_quantity(rest);
  if (!share || !rest.empty() || (share->unit != "%" && (!share->unit.empty() || share->number != 0))) {
    throw InputError(fmt::format("'{}' is not a percentage; write it with its sign, like 1% or 0.5%", text));
  }
  return share->number / 100;
}

std::string format_microseconds(double us) {
  if (us == 0 || !std::isfinite(us)) return fmt::format("{} us", us);
  constexpr std::array<std::string_view, 4> units = {"ns", "us", "ms", "s"};
  double value = us * 1e3;
  std::size_t unit = 0;
  for (; std::abs(value) >= 999.95 && unit + 1 < units.size(); ++unit) value /= 1e3;
  const int decimals = 1 + static_cast<int>(std::abs(value) < 99.995) + static_cast<int>(std::abs(value) < 9.9995);
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

std::string format_duration(Seconds duration) {
  if (duration.count() < 9.95) return fmt::format("{:.1f} s", duration.count());
  const auto seconds = std::llround(duration.count());
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 7> units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.4g} {}", value, units[unit]);
}

std::string format_count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_percent(double fraction, int decimals) { return fmt::format("{:.{}f}%", fraction * 100, decimals); }

std::string format_change(double fraction, int decimals) { return fmt::format("{:+.{}f}%", fraction * 100, decimals); }

}  // namespace gpuperf
