#include "sort/bench/case.hpp"

#include <fstream>

#include "base/files.hpp"

namespace gpuperf::sort {

std::string read_keys(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) throw InputError(file.string(), 0, "cannot be read as a regular file: " + error.message());
  // Raw keys may begin with any bytes, those of a gzip header too, so only the name can tell.
  if (file.extension() == ".gz") return read_bytes(file);
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw InputError(file.string(), 0, "cannot be read; check its permissions");
  }
  return bytes;
}

}  // namespace gpuperf::sort
