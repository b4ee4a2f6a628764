#include "base/yaml.hpp"

#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <map>
#include <new>
#include <unordered_map>
#include <utility>

#include "base/copy_budget.hpp"
#include "base/text.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf {
namespace {

constexpr std::size_t max_yaml_values = std::size_t{1} << 24;
constexpr std::size_t longest_yaml_key = 256;

class YamlReader {
 public:
  YamlReader(std::string_view text, const std::string& file, std::size_t first_line)
      : text_(text), file_(std::make_shared<const std::string>(file)), first_line_(first_line), copies_(text.size()) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
                                 text.size());
  }
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;

  ConfigNode read_document() {
    if (has_more_pieces_than(max_yaml_values, text_, ",")) fail_too_many_values();
    advance();
    if (advance() == YAML_STREAM_END_EVENT) return {.file = file_};
    advance();
    ConfigNode root = read_value("", 0);
    advance();
    if (advance() != YAML_STREAM_END_EVENT) fail("a second YAML document starts here; give each its own file");
    return root;
  }

 private:
  static std::string text_of(const yaml_char_t* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

  std::size_t line() const { return first_line_ + event_.start_mark.line; }
  [[noreturn]] void fail(std::string_view cause) const { throw InputError(*file_, line(), cause); }

  [[noreturn]] void fail_too_many_values() const {
    fail(fmt::format("more than {} values; split the file", max_yaml_values));
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    const std::size_t lines_above = parser_.error == YAML_READER_ERROR
                                        ? std::ranges::count(text_.substr(0, parser_.problem_offset), '\n')
                                        : parser_.problem_mark.line;
    std::string cause = fmt::format("not valid YAML: {}", parser_.problem);
    if (parser_.context)
      cause += fmt::format(" ({} from line {})", parser_.context, first_line_ + parser_.context_mark.line);
    if (line_numbered(text_, lines_above + 1).starts_with('\t')) {
      cause = "this line is indented with a tab, which YAML forbids; use blanks";
    }
    throw InputError(*file_, first_line_ + lines_above, cause);
  }

  void count_value(std::size_t depth) {
    if (depth > max_config_depth) fail(fmt::format("nested more than {} deep; flatten it", max_config_depth));
    if (++value_count_ > max_yaml_values) fail_too_many_values();
  }

  /// Aliases of aliases can double a file's size at every line, so copies are paid for from a budget.
  void charge_for_copy(const ConfigNode& node, std::size_t depth) {
    count_value(depth);
    if (!copies_.spend(sizeof node + node.key.size() + node.text.size()))
      fail("aliases expand to far more than the file's size; write the values out");
    for (const ConfigNode& child : node.children) charge_for_copy(child, depth + 1);
  }

  ConfigNode read_alias(const std::string& key, std::size_t depth) {
    const std::string name = text_of(event_.data.alias.anchor);
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) fail(fmt::format("the alias *{:.60} has no anchor above it", name));
    charge_for_copy(anchor->second, depth);
    ConfigNode copy = anchor->second;
    copy.key = key;
    return copy;
  }

  void read_scalar(ConfigNode& node) const {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool spells_null = text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL";
    if (spells_null && scalar.style == YAML_PLAIN_SCALAR_STYLE) return;
    node.kind = ConfigNode::Kind::scalar;
    node.text = text;
  }

  void read_table(ConfigNode& table, std::size_t depth) {
    table.kind = ConfigNode::Kind::table;
    std::unordered_map<std::string, std::size_t> positions;
    std::vector<ConfigNode> merged;
    while (advance() != YAML_MAPPING_END_EVENT) {
      const ConfigNode key = read_value("", depth);
      if (!key.is_scalar() || key.text.size() > longest_yaml_key) key.fail("a key must be a short name");
      advance();
      ConfigNode value = read_value(key.text, depth);
      value.line = key.line;
      if (key.text == "<<") {
        for (const ConfigNode& source : value.items()) std::ranges::copy(source.entries(), std::back_inserter(merged));
      } else if (const auto [at, is_new] = positions.emplace(key.text, positions.size()); is_new) {
        table.children.push_back(std::move(value));
      } else if (ConfigNode& earlier = table.children[at->second]; earlier.children.empty()) {
        earlier = std::move(value);
      } else {
        key.fail(fmt::format("'{}' was given already at line {}; keep one, or check the indentation", key.text,
                             earlier.line));
      }
    }
    for (ConfigNode& entry : merged) {
      if (positions.emplace(entry.key, positions.size()).second) table.children.push_back(std::move(entry));
    }
  }

  /// The value that starts at the current event.
  ConfigNode read_value(const std::string& key, std::size_t depth) {
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(key, depth);
    count_value(depth);
    ConfigNode node{.key = key, .file = file_, .line = line()};
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = text_of(event_.data.scalar.anchor);
      read_scalar(node);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = text_of(event_.data.sequence_start.anchor);
      node.kind = ConfigNode::Kind::list;
      while (advance() != YAML_SEQUENCE_END_EVENT) node.children.push_back(read_value(key, depth + 1));
    } else {
      anchor = text_of(event_.data.mapping_start.anchor);
      read_table(node, depth + 1);
    }
    if (!anchor.empty()) {
      charge_for_copy(node, depth);
      anchors_[anchor] = node;
    }
    return node;
  }

  std::string_view text_;
  std::shared_ptr<const std::string> file_;
  std::size_t first_line_;
  CopyBudget copies_;
  std::size_t value_count_ = 0;
  std::map<std::string, ConfigNode> anchors_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

ConfigNode parse_yaml(std::string_view text, const std::string& file, std::size_t first_line) {
  return YamlReader(text, file, first_line).read_document();
}

}  // namespace gpuperf
