#pragma once

#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuperf {

/// Without blanks, tabs and line ends on either side.
std::string_view trimmed(std::string_view text);

inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string lower_cased(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of blanks, tabs and line ends.
std::vector<std::string_view> split_words(std::string_view text);

/// Steps through a text's lines, without their ends, which may be LF, CRLF or CR.
class LineIterator {
 public:
  using value_type = std::string_view;     // NOLINT(readability-identifier-naming)
  using difference_type = std::ptrdiff_t;  // NOLINT(readability-identifier-naming)

  explicit LineIterator(std::string_view text = {});
  std::string_view operator*() const { return rest_.substr(0, line_bytes_); }
  LineIterator& operator++();
  LineIterator operator++(int) { return std::exchange(*this, ++LineIterator(*this)); }
  bool operator==(const LineIterator& other) const { return rest_.size() == other.rest_.size(); }

 private:
  std::string_view rest_;
  std::size_t line_bytes_;
};

struct Lines {
  std::string_view text;

  LineIterator begin() const { return LineIterator(text); }
  LineIterator end() const { return LineIterator(text.substr(text.size())); }
  /// Empty if there is none.
  std::string_view front() const { return *begin(); }
};

/// They are found one at a time, so a file of many short lines takes no memory for them.
inline Lines split_lines(std::string_view text) { return {text}; }

/// Whether the line ends and separators together are more than `most`: a quick test before anything is parsed.
bool has_more_pieces_than(std::size_t most, std::string_view text, std::string_view separators);

/// Counting from 1. Empty if there is no such line.
std::string_view line_numbered(std::string_view text, std::size_t number);

/// Whether any line starts with one of the prefixes, after blanks.
bool has_line_starting_with(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// Without what terminals, chats and web pages add: colours, code fences and no-break spaces. Lines keep their numbers.
std::string without_decoration(std::string text);

/// With the replacement character for each byte that is no part of a character.
std::string as_valid_utf8(std::string_view text);

/// The number that the whole text spells, whatever the locale; nothing if it is not one or does not fit.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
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
