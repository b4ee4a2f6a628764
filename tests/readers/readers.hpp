#pragma once

// Each of gpuperf's readers, with the work that a command goes on to do with what it read. The tests and the fuzzer
// share them.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gpuperf::test {

struct Reader {
  std::string_view name;
  /// Gives what was understood, as text that does not name the file. Throws InputError; anything else is a fault.
  std::string (*read)(const std::filesystem::path& file);
};

std::span<const Reader> all_readers();

/// Throws InputError for an unknown name.
const Reader& reader_named(std::string_view name);

}  // namespace gpuperf::test
