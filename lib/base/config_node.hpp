#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/input_place.hpp"

namespace gpuperf {

/// The deepest that lists and tables may nest in a TOML or YAML file.
inline constexpr std::size_t max_config_depth = 32;

/// A value from a TOML or YAML file, with its place there. A getter that meets the wrong kind of value throws an
/// InputError naming the file, the line and the key.
struct ConfigNode {
  enum class Kind : std::uint8_t { null, scalar, list, table };

  Kind kind = Kind::null;
  std::string key;                   ///< Its key in a table. A list's items have the list's key.
  std::string text;                  ///< A scalar, spelled out.
  std::vector<ConfigNode> children;  ///< A list's items or a table's entries, in the file's order.
  std::shared_ptr<const std::string> file;
  std::size_t line = 0;

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_table() const { return kind == Kind::table; }

  const std::string& as_string() const;
  bool as_bool() const;
  double as_number() const;
  std::int64_t as_integer(std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                          std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  std::vector<std::int64_t> as_integers(std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                                        std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// The position of the value among `names`, in any letter case.
  std::size_t as_choice(std::span<const std::string_view> names) const;
  /// A list's items. Any other value is a list of itself, and null is an empty one.
  std::span<const ConfigNode> items() const;

  /// A table's entries. Null is an empty table.
  std::span<const ConfigNode> entries() const;
  /// The table's entry, or nullptr.
  const ConfigNode* find(std::string_view name) const;
  const ConfigNode& at(std::string_view name) const;
  /// The table's entry, or a null value.
  const ConfigNode& at_or_null(std::string_view name) const;
  bool bool_or(std::string_view name, bool otherwise) const;
  std::int64_t integer_or(std::string_view name, std::int64_t otherwise,
                          std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                          std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// Fails on any other key, and suggests the nearest of these.
  void allow_only(std::span<const std::string_view> known_keys) const;
  void allow_only(std::initializer_list<std::string_view> known_keys) const { allow_only(std::span(known_keys)); }

  InputPlace place() const { return {file ? *file : std::string_view(), line}; }
  [[noreturn]] void fail(std::string_view cause) const { place().fail(cause); }
  /// "KEY must be WANTED, not VALUE".
  [[noreturn]] void fail_expecting(std::string_view wanted) const;
};

}  // namespace gpuperf
