#pragma once

// Users' text, made to stay text in each place where it is written.

#include <string>
#include <string_view>

namespace gpuperf::results {

/// Valid UTF-8 on one line: control characters become blanks, and stray bytes the replacement character.
std::string printable(std::string_view text);

/// For a paragraph or a table's cell.
std::string escape_markdown(std::string_view text);

/// For HTML, SVG and XML, in an element or a quoted attribute.
std::string escape_markup(std::string_view text);

/// Quoted where need be, and with an apostrophe before what a spreadsheet would run as a formula.
std::string escape_csv(std::string_view text);

}  // namespace gpuperf::results
