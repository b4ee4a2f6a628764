#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace gpuperf {
namespace {

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (ascii_lower(c) == ascii_lower(to[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_cased(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), ascii_lower);
  return lower;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(" \t")));
  }
  return words;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    lines.emplace_back(text.begin(), end);
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

bool has_line_starting_with(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string_view::npos; ++at) {
      const std::size_t before = text.substr(0, at).find_last_not_of(" \t");
      if (before == std::string_view::npos || text[before] == '\n' || text[before] == '\r') return true;
    }
  }
  return false;
}

std::optional<bool> parse_bool(std::string_view text) {
  constexpr std::array<std::string_view, 8> spellings = {"false", "true", "no", "yes", "off", "on", "0", "1"};
  const auto position = find_ignoring_case(spellings, text);
  return position ? std::optional(*position % 2 == 1) : std::nullopt;
}

std::optional<std::size_t> find_ignoring_case(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find_if(names, [&](auto known) { return equal_ignoring_case(known, name); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::string suggest_name(std::string_view unknown, std::span<const std::string_view> known) {
  constexpr std::size_t longest_compared = 64;
  const auto distance = [&](std::string_view name) { return edit_distance(unknown.substr(0, longest_compared), name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= (nearest->size() + 1) / 3) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return fmt::format("expected one of: {}", fmt::join(known, ", "));
}

}  // namespace gpuperf
