#pragma once

#include <filesystem>
#include <string>

#include "sort/format.hpp"

namespace gpuperf::sort {

enum class Data : std::uint8_t { random, sorted, reversed, few_distinct, file };

/// One point of the benchmark.
struct SortCase {
  Format format;
  int offset_bytes = 4;  ///< Of the count that the peer is given. Our sort chooses for itself.
  std::size_t count = 0;
  int anded_draws = 1;  ///< The entropy, as kernels::radix::FillArguments has it.
  Data data = Data::random;
  std::filesystem::path keys_file;

  bool operator==(const SortCase&) const = default;
};

/// The bytes of a file of raw keys, decompressed if its name ends in ".gz". Throws InputError.
std::string read_keys(const std::filesystem::path& file);

}  // namespace gpuperf::sort
