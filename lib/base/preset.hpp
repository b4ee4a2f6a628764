#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/config_node.hpp"

namespace gpuperf {

/// What `--preset NAME|FILE` names, as a table: the built-in presets/<subcommand>/NAME.toml, or else a TOML file.
/// Call allow_only() on it and on each table inside, so that an unknown key is an error.
///
/// Two keys belong to every preset, and are gone from the result. `description` is one line for listings.
/// `extends` names a preset to start from: tables are merged with that one's, and any other value replaces its value.
ConfigNode load_preset(std::string_view subcommand, std::string_view name_or_file);

/// As load_preset, for a file that has been read already.
ConfigNode parse_preset(std::string_view subcommand, std::string_view text, const std::filesystem::path& file);

struct PresetSummary {
  std::string name;
  std::string description;
};

std::vector<PresetSummary> built_in_presets(std::string_view subcommand);

/// The help text of `--preset`, which lists the built-in names.
std::string preset_flag_help(std::string_view subcommand);

}  // namespace gpuperf
