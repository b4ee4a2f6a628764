#include "results/escape.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace gpuperf::results {
namespace {

bool is_word_character(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  std::string clean;
  for (const unsigned char c : as_valid_utf8(text)) {
    const bool ends_wide_control = clean.ends_with('\xC2') && c < 0xA0;  // U+0080 to U+009F
    if (ends_wide_control) clean.pop_back();
    clean += c < ' ' || c == 0x7F || ends_wide_control ? ' ' : static_cast<char>(c);
  }
  return clean;
}

std::string escape_markdown(std::string_view text) {
  const std::string line = printable(text);
  std::string escaped;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const bool inside_word = at > 0 && is_word_character(line, at - 1) && is_word_character(line, at + 1);
    if (std::string_view("\\`*[]<>|~&$").find(c) != std::string_view::npos || (c == '_' && !inside_word) ||
        (c == '#' && at == 0)) {
      escaped += '\\';
    }
    escaped += c;
    if (c == '@') escaped += "&#8203;";  // Or a pull request would notify whoever has that name.
  }
  return escaped;
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      case '\'':
        escaped += "&#39;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string escape_csv(std::string_view text) {
  std::string cell = printable(text);
  const std::string_view content = trimmed(cell);
  if (content.size() > 1 && content.find_first_of("=+-@") == 0 && !parse_number<double>(content))
    cell.insert(0, 1, '\'');
  if (std::ranges::none_of(cell, [](char c) { return c == ',' || c == '"' || c == ';'; })) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace gpuperf::results
