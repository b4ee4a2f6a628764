#pragma once

#include <string_view>

namespace gpuperf::cmd {

/// Writes to standard output. A closed pipe ends the process quietly; any other failed write throws MachineError.
void print(std::string_view text);

/// A line, or several, on standard error. Other control characters become blanks, as messages quote users' text.
void note(std::string_view message);
void warn(std::string_view message);

/// Shows a line on standard error that the next output replaces. Does nothing unless that is a terminal.
void show_status(std::string_view line);

bool standard_error_is_terminal();

}  // namespace gpuperf::cmd
