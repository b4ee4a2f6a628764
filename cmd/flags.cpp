#include "flags.hpp"

#include "base/preset.hpp"
#include "base/text.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::cmd {
namespace {

template <class Texts>
CLI::Option* add_parsed_option(CLI::App& command, std::string_view usage, std::string help, TakeValue take) {
  const std::vector<std::string_view> words = split_words(usage);
  const std::string name(split(words.front(), ',').back());
  const auto take_named = [name, take = std::move(take)](const std::string& text) {
    // Taken for a flag that was left out, it would lose an output without a word.
    if (text.empty()) throw InputError(fmt::format("{}: the value is empty; is a shell variable unset?", name));
    try {
      take(text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
  };
  const auto take_all = [take_named](const Texts& texts) {
    if constexpr (std::same_as<Texts, std::string>) {
      take_named(texts);
    } else {
      std::ranges::for_each(texts, take_named);
    }
  };
  return command.add_option_function<Texts>(std::string(words.front()), take_all, std::move(help))
      ->type_name(words.size() > 1 ? std::string(words.back()) : "");
}

}  // namespace

CLI::Option* add_single_value(CLI::App& command, std::string_view usage, std::string help, TakeValue take) {
  return add_parsed_option<std::string>(command, usage, std::move(help), std::move(take));
}

CLI::Option* add_many_values(CLI::App& command, std::string_view usage, std::string help, TakeValue take) {
  return add_parsed_option<std::vector<std::string>>(command, usage, std::move(help), std::move(take));
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  if (const auto position = find_ignoring_case(names, text)) return *position;
  throw InputError(fmt::format("unknown value '{}'; {}", text, suggest_name(text, names)));
}

std::int64_t parse_whole_number(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto number = parse_number<std::int64_t>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw InputError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

void add_device_flag(CLI::App& command, std::optional<DeviceId>& device) {
  add_device_flag(command, "", [&device](const std::string& text) { device = parse_device_id(text); });
}

void add_device_flag(CLI::App& command, std::string_view more_help, TakeValue take) {
  add_single_value(command, "--device DEVICE",
                   fmt::format("cpu, cuda[:N] or hip[:N]{} (default: the first GPU, else the CPU)", more_help),
                   std::move(take));
}

CLI::Option* add_dry_run_flag(CLI::App& command, bool& dry_run) {
  return command.add_flag("--dry-run", dry_run, "Only list the cases: use no device, and write no file");
}

CLI::Option* add_preset_flag(CLI::App& command, std::string& preset, std::string_view owner) {
  return add_value(command, "--preset NAME|FILE", preset, preset_flag_help(owner.empty() ? command.get_name() : owner));
}

ConfigNode preset_or_null(std::string_view owner, std::string_view name_or_file) {
  return name_or_file.empty() ? ConfigNode() : load_preset(owner, name_or_file);
}

void take_flags_from_preset(CLI::App& command, const ConfigNode& preset, std::span<const std::string_view> keys) {
  constexpr std::string_view dashes = "--";
  for (const std::string_view key : keys) {
    CLI::Option* flag = command.get_option(std::string(dashes).append(key));
    const ConfigNode* entry = preset.find(key);
    if (!entry || flag->count() > 0) continue;
    flag->add_result(entry->as_string());
    try {
      flag->run_callback();
    } catch (const InputError& error) {
      entry->fail(std::string_view(error.what()).substr(dashes.size()));
    }
  }
}

}  // namespace gpuperf::cmd
