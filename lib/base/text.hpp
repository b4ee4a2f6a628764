#pragma once

#include <charconv>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuperf {

/// Without blanks, tabs and line ends on either side.
std::string_view trimmed(std::string_view text);

std::string lower_cased(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of blanks and tabs.
std::vector<std::string_view> split_words(std::string_view text);

/// The lines without their ends, which may be LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

/// Whether any line starts with one of the prefixes, after blanks.
bool has_line_starting_with(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// The number that the whole text spells, whatever the locale; nothing if it is not one or does not fit.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// true, yes, on or 1, or their opposites, in any letter case.
std::optional<bool> parse_bool(std::string_view text);

/// The position of `name` among `names`.
std::optional<std::size_t> find_ignoring_case(std::span<const std::string_view> names, std::string_view name);

/// The remedy for an unknown name: "did you mean 'x'?" when one is close, else "expected one of: x, y, z".
std::string suggest_name(std::string_view unknown, std::span<const std::string_view> known);

}  // namespace gpuperf
