#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "subcommands.hpp"

namespace gpuperf::cmd {

/// A flag that takes one of `choices` in any letter case, and leaves it in `value` as `choices` spells it.
inline CLI::Option* add_choice_flag(CLI::App& command, const std::string& name, std::string& value,
                                    const std::vector<std::string>& choices, const std::string& help) {
  return command.add_option(name, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""))
      ->type_name(fmt::format("{}", fmt::join(choices, "|")));
}

}  // namespace gpuperf::cmd
