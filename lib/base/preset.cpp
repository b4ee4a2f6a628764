#include "base/preset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#define TOML_ASSERT(condition) static_assert(true)  // Some hold only for valid input, and an error follows them.
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf {
namespace {

constexpr std::size_t max_preset_bytes = std::size_t{16} << 20;
constexpr int longest_extends_chain = 16;

/// Texts by name.
std::map<std::string_view, std::string_view> embedded_presets(std::string_view subcommand) {
  const std::string folder = fmt::format("presets/{}/", subcommand);
  constexpr std::string_view suffix = ".toml";
  std::map<std::string_view, std::string_view> presets;
  for (const auto& [path, content] : embedded_files()) {
    if (!path.starts_with(folder) || !path.ends_with(suffix)) continue;
    presets.emplace(path.substr(folder.size(), path.size() - folder.size() - suffix.size()), content);
  }
  return presets;
}

std::vector<std::string_view> embedded_preset_names(std::string_view subcommand) {
  std::vector<std::string_view> names;
  for (const auto& [name, text] : embedded_presets(subcommand)) names.push_back(name);
  return names;
}

ConfigNode from_toml(const toml::node& value, std::string_view key, const std::shared_ptr<const std::string>& file,
                     std::size_t depth) {
  ConfigNode node{
      .kind = ConfigNode::Kind::scalar, .key = std::string(key), .file = file, .line = value.source().begin.line};
  if (depth > max_config_depth) node.fail(fmt::format("nested more than {} deep; flatten it", max_config_depth));
  if (const auto* table = value.as_table()) {
    node.kind = ConfigNode::Kind::table;
    std::multimap<toml::source_position, std::pair<std::string_view, const toml::node*>> in_file_order;
    for (const auto& [name, entry] : *table) in_file_order.insert({name.source().begin, {name.str(), &entry}});
    for (const auto& [place, entry] : in_file_order) {
      node.children.push_back(from_toml(*entry.second, entry.first, file, depth + 1));
    }
  } else if (const auto* array = value.as_array()) {
    node.kind = ConfigNode::Kind::list;
    for (const toml::node& item : *array) node.children.push_back(from_toml(item, key, file, depth + 1));
  } else if (const auto* text = value.as_string()) {
    node.text = text->get();
  } else if (const auto* integer = value.as_integer()) {
    node.text = std::to_string(integer->get());
  } else if (const auto* number = value.as_floating_point()) {
    node.text = fmt::to_string(number->get());
  } else if (const auto* boolean = value.as_boolean()) {
    node.text = boolean->get() ? "true" : "false";
  } else {
    node.fail(fmt::format("{} is a date or a time; put quotes round it", key));
  }
  return node;
}

/// toml++ 3.3 has undefined behaviour on some letters outside strings and comments. None is valid there, so a trial
/// with question marks in their place finds them first.
void require_ascii_outside_strings(const std::string& text, const std::string& file) {
  const auto is_wide = [](unsigned char byte) { return byte >= 0x80; };
  if (std::ranges::none_of(text, is_wide)) return;
  std::string ascii = text;
  std::ranges::replace_if(ascii, is_wide, '?');
  try {
    std::ignore = toml::parse(ascii);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    if (std::ranges::none_of(line_numbered(text, line), is_wide)) throw;
    throw InputError(file, line,
                     fmt::format("not valid TOML: {}; a curly quote or other character outside ASCII shows as ?",
                                 error.description()));
  }
}

ConfigNode parse_toml(std::string_view text, const std::string& file) {
  if (text.size() > max_preset_bytes) throw_too_large(file, max_preset_bytes);
  // toml++ limits the nesting of values but not of dotted keys, which it follows by recursion.
  constexpr std::ptrdiff_t most_dots_in_line = 500;
  std::string with_newlines;
  std::size_t line_number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++line_number;
    if (std::ranges::count(line, '.') > most_dots_in_line) {
      throw InputError(file, line_number, fmt::format("more than {} dots in one line; split it", most_dots_in_line));
    }
    with_newlines.append(line).append("\n");
  }
  try {
    require_ascii_outside_strings(with_newlines, file);
    return from_toml(toml::parse(with_newlines), "", std::make_shared<const std::string>(file), 0);
  } catch (const toml::parse_error& error) {
    throw InputError(file, error.source().begin.line, fmt::format("not valid TOML: {}", error.description()));
  }
}

void overlay_preset(ConfigNode& base, ConfigNode changes) {
  if (!base.is_table() || !changes.is_table()) {
    base = std::move(changes);
    return;
  }
  base.file = changes.file;
  base.line = changes.line;
  std::map<std::string, std::size_t> positions;
  for (const ConfigNode& entry : base.children) positions.emplace(entry.key, positions.size());
  for (ConfigNode& entry : changes.children) {
    const auto position = positions.find(entry.key);
    overlay_preset(position == positions.end() ? base.children.emplace_back() : base.children[position->second],
                   std::move(entry));
  }
}

/// `reference` is the `extends` entry that names it, if one does: its file's folder is where a relative path starts.
ConfigNode open_preset(std::string_view subcommand, std::string_view name, const ConfigNode* reference) {
  const auto built_in = embedded_presets(subcommand);
  if (const auto found = built_in.find(lower_cased(name)); found != built_in.end()) {
    return parse_toml(found->second, fmt::format("preset {}", found->first));
  }
  const auto path = std::filesystem::path(reference ? *reference->file : "").parent_path() / name;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    const auto cause = fmt::format("'{}' is neither a file nor a preset of {}; {}", name, subcommand,
                                   suggest_name(name, embedded_preset_names(subcommand)));
    if (reference) reference->fail(cause);
    throw InputError(cause);
  }
  const std::string text = read_text(path, max_preset_bytes);
  if (trimmed(text).empty()) throw InputError(path.string(), 0, "the file is empty");
  return parse_toml(text, path.string());
}

ConfigNode with_base_preset(std::string_view subcommand, ConfigNode preset, int chain_length) {
  ConfigNode result;
  if (const ConfigNode* extends = preset.find("extends")) {
    if (chain_length == longest_extends_chain) {
      extends->fail(fmt::format("presets extend each other in a circle, or more than {} deep", longest_extends_chain));
    }
    result = with_base_preset(subcommand, open_preset(subcommand, extends->as_string(), extends), chain_length + 1);
  }
  std::erase_if(preset.children,
                [](const auto& entry) { return entry.key == "extends" || entry.key == "description"; });
  overlay_preset(result, std::move(preset));
  return result;
}

}  // namespace

ConfigNode load_preset(std::string_view subcommand, std::string_view name_or_file) {
  return with_base_preset(subcommand, open_preset(subcommand, name_or_file, nullptr), 0);
}

ConfigNode parse_preset(std::string_view subcommand, std::string_view text, const std::filesystem::path& file) {
  return with_base_preset(subcommand, parse_toml(text, file.string()), 0);
}

std::vector<PresetSummary> built_in_presets(std::string_view subcommand) {
  std::vector<PresetSummary> summaries;
  for (const std::string_view name : embedded_preset_names(subcommand)) {
    const ConfigNode preset = open_preset(subcommand, name, nullptr);
    const ConfigNode* description = preset.find("description");
    summaries.push_back({std::string(name), description ? description->as_string() : ""});
  }
  return summaries;
}

std::string preset_flag_help(std::string_view subcommand) {
  return fmt::format("A TOML file or a built-in preset: {}", fmt::join(embedded_preset_names(subcommand), ", "));
}

}  // namespace gpuperf
