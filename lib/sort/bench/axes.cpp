#include "sort/bench/axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "base/preset.hpp"
#include "base/text.hpp"

namespace gpuperf::sort {
namespace {

enum class Axis : std::uint8_t { key, value, offset, elements, entropy, order, data };

using Names = std::span<const std::string_view>;
constexpr auto axis_names =
    std::to_array<std::string_view>({"KeyT", "ValueT", "OffsetT", "Elements", "Entropy", "Order", "Data"});
constexpr auto key_names = [] {
  std::array<std::string_view, key_traits.size()> names;
  std::ranges::transform(key_traits, names.begin(), &KeyTraits::name);
  return names;
}();
constexpr auto value_names = std::to_array<std::string_view>({"none", "I8", "I16", "I32", "I64", "I128"});
constexpr auto offset_names = std::to_array<std::string_view>({"I32", "I64"});
/// By the number of draws that are ANDed.
constexpr auto entropy_names = std::to_array<std::string_view>({"0", "1", "0.811", "0.544", "0.337", "0.201"});
constexpr auto order_names = std::to_array<std::string_view>({"ascending", "descending"});
constexpr auto data_names = std::to_array<std::string_view>({"random", "sorted", "reversed", "few-distinct"});

std::size_t choose(std::string_view what, Names names, std::string_view text) {
  if (const auto position = find_ignoring_case(names, text)) return *position;
  throw InputError(fmt::format("unknown {} '{}'; expected one of: {}", what, text, fmt::join(names, ", ")));
}

/// NVBench's marks, as in "Elements{io}", are allowed.
Axis axis_named(std::string_view name) {
  // NVBench's "Elements{io}[pow2]=[16,20]" would otherwise pass for 16 and 20 elements.
  if (mentions(name, "["))
    throw InputError("an axis takes no flag such as [pow2]; write the values out, as in Elements=2^16,2^20");
  return static_cast<Axis>(choose("axis", axis_names, trimmed(name.substr(0, name.find('{')))));
}

std::optional<std::size_t> parse_count(std::string_view text) {
  if (!text.starts_with("2^")) return parse_number<std::size_t>(text);
  const std::size_t sign = std::min(text.find_first_of("+-"), text.size());
  const auto exponent = parse_number<unsigned>(text.substr(2, sign - 2));
  const auto addend = sign == text.size() ? 0 : parse_number<int>(text.substr(sign));
  if (!exponent || !addend || *exponent > 62) return std::nullopt;
  return (std::size_t{1} << *exponent) + *addend;
}

std::string count_name(std::size_t count) {
  return count > 1 && std::has_single_bit(count) ? fmt::format("2^{}", std::countr_zero(count)) : std::to_string(count);
}

void set_value(SortCase& sort_case, Axis axis, std::string_view text) {
  const auto among = [&](Names names) {
    const auto number = parse_number<double>(text);  // 1.000 is 1
    return static_cast<int>(
        choose(axis_names.at(static_cast<std::size_t>(axis)), names, number ? fmt::to_string(*number) : text));
  };
  switch (axis) {
    case Axis::key:
      sort_case.format.key = static_cast<KeyType>(among(key_names));
      break;
    case Axis::value:
      sort_case.format.value_bytes = (1 << among(value_names)) / 2;
      break;
    case Axis::offset:
      sort_case.offset_bytes = 4 << among(offset_names);
      break;
    case Axis::entropy:
      sort_case.anded_draws = among(entropy_names);
      break;
    case Axis::order:
      sort_case.format.order = static_cast<Order>(among(order_names));
      break;
    case Axis::data:
      sort_case.data = static_cast<Data>(among(data_names));
      break;
    case Axis::elements:
      sort_case.count = parse_count(text).value_or(most_items + 1);
      if (sort_case.count > most_items) {
        throw InputError(
            fmt::format("unknown Elements '{}'; expected a count from 0 to 2^44, as in 1000000, 2^20 or 2^32+5", text));
      }
  }
}

/// Each axis's values, as written. An axis with none keeps SortCase's default.
class AxisValues {
 public:
  std::vector<std::string>& of(Axis axis) { return values_.at(static_cast<std::size_t>(axis)); }

  void add(Axis axis, std::string_view text) {
    constexpr std::size_t most_values = 2000;
    SortCase trial;
    set_value(trial, axis, text);
    std::vector<SortCase>& known = trials_.at(static_cast<std::size_t>(axis));
    if (std::ranges::find(known, trial) != known.end()) return;
    if (known.size() == most_values)
      throw InputError(fmt::format("an axis may have {} values; give fewer", most_values));
    known.push_back(trial);
    of(axis).emplace_back(text);
  }

  void fill_gaps_from(const AxisValues& other) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (values_[i].empty()) values_[i] = other.values_[i];
    }
  }

  std::vector<SortCase> cases(const SortCase& common) const {
    constexpr std::size_t most_cases = 1'000'000;
    std::size_t count = 1;
    for (const auto& texts : values_) count *= std::max<std::size_t>(texts.size(), 1);
    if (count > most_cases) throw InputError("the axes span over a million cases; narrow them");
    std::vector<SortCase> cases = {common};
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (values_[i].empty()) continue;
      std::vector<SortCase> wider;
      for (const SortCase& sort_case : cases) {
        for (const std::string& text : values_[i]) set_value(wider.emplace_back(sort_case), static_cast<Axis>(i), text);
      }
      cases = std::move(wider);
    }
    return cases;
  }

 private:
  std::array<std::vector<std::string>, axis_names.size()> values_;
  std::array<std::vector<SortCase>, axis_names.size()> trials_;  ///< What each added value means, to find repeats.
};

AxisValues values_from_preset(std::string_view preset) {
  const ConfigNode root = load_preset("sort-bench", preset);
  root.allow_only({"axes"});
  root.at("axes").allow_only(axis_names);
  AxisValues values;
  for (const ConfigNode& axis : root.at("axes").entries()) {
    if (axis.items().empty()) axis.fail_expecting("a list of values");
    for (const ConfigNode& item : axis.items()) {
      const std::string& text = item.as_string();
      item.place().locate_errors([&] { values.add(axis_named(axis.key), text); });
    }
  }
  return values;
}

AxisValues values_from_flags(std::span<const std::string> flags) {
  AxisValues values;
  for (const std::string_view flag : flags) {
    const std::size_t equals = flag.find('=');
    const Axis axis = axis_named(flag.substr(0, equals));
    if (equals == std::string_view::npos)
      throw InputError(fmt::format("--axis {} has no values; write it as in KeyT=I32,I64", flag));
    std::string_view list = trimmed(flag.substr(equals + 1));
    if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
    for (const std::string_view text : split(list, ',')) values.add(axis, trimmed(text));
  }
  return values;
}

/// Any bytes are valid keys, so keys that were saved in another form would be sorted as nonsense.
void require_raw_keys(std::string_view bytes, const KeyTraits& key, const std::filesystem::path& file) {
  constexpr std::size_t fewest_telling_bytes = 16;
  const bool is_text = key.bytes > 1 && bytes.size() >= fewest_telling_bytes && mentions(bytes, "\n") &&
                       bytes.find_first_not_of("0123456789+-.eE,; \t\r\n", bytes.find('\n')) == std::string::npos &&
                       bytes.find('\n') < bytes.size() / 2;
  if (!is_text && !bytes.starts_with("\x93NUMPY")) return;
  throw InputError(file.string(), 0,
                   fmt::format("is {}, not raw keys; write them as NumPy's tofile does",
                               is_text ? "a list of numbers as text" : "a NumPy array with its header"));
}

/// The file takes the place of Entropy and Data. Elements, if given, takes its first keys.
void use_keys_file(const std::filesystem::path& file, AxisValues& values) {
  if (values.of(Axis::key).size() != 1)
    throw InputError("--keys needs the one type of the file's keys, as in --axis KeyT=U32");
  if (!values.of(Axis::entropy).empty() || !values.of(Axis::data).empty()) {
    throw InputError("--keys takes the place of the axes Entropy and Data; leave them out");
  }
  const std::string keys = read_keys(file);
  const std::size_t bytes = keys.size();
  values.add(Axis::entropy, "1");
  const std::vector<SortCase> cases = values.cases({});
  const KeyTraits& key = traits_of(cases.front().format.key);
  require_raw_keys(keys, key, file);
  for (const SortCase& sort_case : cases) {
    if (bytes % key.bytes != 0) {
      throw InputError(file.string(), 0,
                       fmt::format("has {} bytes, which is not a whole number of {} keys", bytes, key.name));
    }
    if (sort_case.count > bytes / key.bytes) {
      throw InputError(file.string(), 0,
                       fmt::format("has {} keys, fewer than Elements={}", bytes / key.bytes, sort_case.count));
    }
    if (values.of(Axis::elements).empty()) values.add(Axis::elements, std::to_string(bytes / key.bytes));
  }
}

}  // namespace

std::vector<SortCase> expand_matrix(const MatrixRequest& request) {
  AxisValues values = values_from_flags(request.axes);
  const bool has_file = !request.keys_file.empty();
  if (has_file) use_keys_file(request.keys_file, values);
  values.fill_gaps_from(values_from_preset(request.preset));
  if (has_file) values.of(Axis::data).clear();
  if (values.of(Axis::elements).empty())
    throw InputError("no Elements are given; add some, as in --axis Elements=2^20");
  return values.cases({.data = has_file ? Data::file : Data::random, .keys_file = request.keys_file});
}

results::Fields axes_of(const SortCase& sort_case) {
  const bool has_file = sort_case.data == Data::file;
  const std::array<std::string, axis_names.size()> values = {
      std::string(traits_of(sort_case.format.key).name),
      std::string(value_names.at(std::bit_width(static_cast<unsigned>(sort_case.format.value_bytes)))),
      std::string(offset_names.at(sort_case.offset_bytes / 8)),
      count_name(sort_case.count),
      std::string(has_file ? "" : entropy_names.at(sort_case.anded_draws)),
      std::string(order_names.at(static_cast<std::size_t>(sort_case.format.order))),
      has_file ? sort_case.keys_file.filename().string()
               : std::string(data_names.at(static_cast<std::size_t>(sort_case.data)))};
  results::Fields fields;
  for (std::size_t i = 0; i < values.size(); ++i) fields.push_back({std::string(axis_names[i]), values[i]});
  return fields;
}

results::Fields identifying_axes(const SortCase& sort_case) {
  results::Fields fields = axes_of(sort_case);
  std::erase_if(fields, [](const results::Field& field) {
    return field.value.empty() || field == results::Field{"Order", "ascending"} ||
           field == results::Field{"Data", "random"};
  });
  return fields;
}

void set_axis(SortCase& sort_case, std::string_view name, std::string_view value) {
  set_value(sort_case, axis_named(name), value);
}

}  // namespace gpuperf::sort
