#include "base/config_node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace gpuperf {

const std::string& ConfigNode::as_string() const {
  if (!is_scalar()) fail_expecting("a single value");
  return text;
}

bool ConfigNode::as_bool() const {
  if (const auto value = parse_bool(text)) return *value;
  fail_expecting("true or false");
}

double ConfigNode::as_number() const {
  const auto value = parse_number<double>(text);
  if (!value || !std::isfinite(*value)) fail_expecting("a number");
  return *value;
}

std::int64_t ConfigNode::as_integer(std::int64_t least, std::int64_t most) const {
  const auto value = parse_number<std::int64_t>(text);
  if (!value) fail_expecting("a whole number");
  if (*value < least) fail_expecting(fmt::format("at least {}", least));
  if (*value > most) fail_expecting(fmt::format("at most {}", most));
  return *value;
}

std::vector<std::int64_t> ConfigNode::as_integers(std::int64_t least, std::int64_t most) const {
  std::vector<std::int64_t> values(items().size());
  std::ranges::transform(items(), values.begin(), [&](const ConfigNode& item) { return item.as_integer(least, most); });
  return values;
}

std::size_t ConfigNode::as_choice(std::span<const std::string_view> names) const {
  if (const auto position = find_ignoring_case(names, as_string())) return *position;
  fail(fmt::format("unknown {} '{:.60}'; {}", key, text, suggest_name(text, names)));
}

std::span<const ConfigNode> ConfigNode::items() const {
  if (is_list() || is_null()) return children;
  return {this, 1};
}

std::span<const ConfigNode> ConfigNode::entries() const {
  if (!is_table() && !is_null()) fail_expecting("a table of keys and values");
  return children;
}

const ConfigNode* ConfigNode::find(std::string_view name) const {
  const auto all = entries();
  const auto found = std::ranges::find(all, name, &ConfigNode::key);
  return found == all.end() ? nullptr : &*found;
}

const ConfigNode& ConfigNode::at(std::string_view name) const {
  if (const ConfigNode* entry = find(name)) return *entry;
  fail(fmt::format("{} lacks the key '{}'; add it", key.empty() ? "this part of the file" : key, name));
}

const ConfigNode& ConfigNode::at_or_null(std::string_view name) const {
  static const ConfigNode null;
  const ConfigNode* entry = find(name);
  return entry ? *entry : null;
}

bool ConfigNode::bool_or(std::string_view name, bool otherwise) const {
  const ConfigNode* entry = find(name);
  return entry ? entry->as_bool() : otherwise;
}

std::int64_t ConfigNode::integer_or(std::string_view name, std::int64_t otherwise, std::int64_t least,
                                    std::int64_t most) const {
  const ConfigNode* entry = find(name);
  return entry ? entry->as_integer(least, most) : otherwise;
}

void ConfigNode::allow_only(std::span<const std::string_view> known_keys) const {
  for (const ConfigNode& entry : entries()) {
    if (std::ranges::find(known_keys, entry.key) == known_keys.end()) {
      entry.fail(fmt::format("unknown key '{:.60}'; {}", entry.key, suggest_name(entry.key, known_keys)));
    }
  }
}

void ConfigNode::fail_expecting(std::string_view wanted) const {
  std::string found = fmt::format("'{:.60}'", text);
  if (is_null()) found = "empty";
  if (is_list()) found = fmt::format("a list of {}", children.size());
  if (is_table()) found = "a table";
  fail(fmt::format("{} must be {}, not {}", key.empty() ? "this value" : key, wanted, found));
}

}  // namespace gpuperf
