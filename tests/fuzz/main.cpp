// libFuzzer's entry point, for the reader that GPUPERF_FUZZ_READER names. Without one it lists the readers.
// It passes each input through a file in the current folder.

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "gpuperf/error.hpp"
#include "tests/readers/readers.hpp"

namespace gpuperf::test {
namespace {

const Reader& chosen_reader() {
  if (const char* name = std::getenv("GPUPERF_FUZZ_READER")) return reader_named(name);
  for (const Reader& reader : all_readers()) fmt::print("{}\n", reader.name);
  std::fflush(stdout);
  std::_Exit(0);
}

void try_input(std::string_view content) {
  static const Reader& reader = chosen_reader();
  // A preset may extend any file, and the fuzzer should open none but its own.
  if (mentions(content, "extends") && mentions(content, "/")) return;
  static const std::filesystem::path file = fmt::format("input-{}", reader.name);
  std::filesystem::remove(file);  // Overwriting would make some file systems wait for the disk.
  std::ofstream(file, std::ios::binary) << content;
  try {
    reader.read(file);
  } catch (const InputError&) {
    return;
  }
}

}  // namespace
}  // namespace gpuperf::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer sets this name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpuperf::test::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
