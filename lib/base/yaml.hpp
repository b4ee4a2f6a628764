#pragma once

#include <string>
#include <string_view>

#include "base/config_node.hpp"

namespace gpuperf {

/// The one document in `text`, which starts at `first_line` of `file`. Aliases and merge keys are expanded, within a
/// limit. Of two single values with one key the later wins; two lists or tables with one key are an InputError.
ConfigNode parse_yaml(std::string_view text, const std::string& file, std::size_t first_line = 1);

}  // namespace gpuperf
