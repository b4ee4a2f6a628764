#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <random>

#include "base/descriptor.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf {
namespace {

namespace fs = std::filesystem;

/// Returns 0 or an errno value.
int write_whole_file(const fs::path& path, int flags, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
  if (!file.is_open()) return errno;
  if (const int error = file.write_all(content); error != 0) return error;
  return fsync(file.number()) == 0 || errno == EINVAL ? 0 : errno;  // EINVAL: a pipe or a device
}

/// A device or a pipe, such as /dev/stdout, must be written to and not replaced.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

/// The file behind any symbolic links, so that replacing it keeps them.
fs::path link_target(const fs::path& path) {
  std::error_code error;
  auto target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : target;
}

}  // namespace

void throw_write_error(const fs::path& path, int error) {
  const auto message = fmt::format("{}: cannot write: {}", path.string(), std::strerror(error));
  if (error == ENOSPC || error == EDQUOT || error == EIO || error == EFBIG) throw MachineError(message);
  throw InputError(message);
}

std::string read_bytes(const fs::path& path, std::size_t limit_bytes) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw InputError(path.string(), 0, fmt::format("cannot read: {}", std::strerror(errno)));
  const auto too_large = [&] {
    return InputError(path.string(), 0, fmt::format("larger than the limit of {} MiB; split it", limit_bytes >> 20));
  };
  std::string bytes;
  std::error_code not_regular;
  if (const auto stored_bytes = fs::file_size(path, not_regular); !not_regular) {
    if (stored_bytes > limit_bytes) throw too_large();
    bytes.reserve(stored_bytes);
  }
  std::string chunk(std::size_t{1} << 16, '\0');
  int count = 0;
  while ((count = gzread(file.get(), chunk.data(), static_cast<unsigned>(chunk.size()))) > 0) {
    if (bytes.size() + static_cast<std::size_t>(count) > limit_bytes) throw too_large();
    bytes.append(chunk, 0, static_cast<std::size_t>(count));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw InputError(path.string(), 0, fmt::format("cannot read: {}", std::strerror(errno)));
  if (status != Z_OK) throw InputError(path.string(), 0, "the gzip data is damaged or cut short; copy the file again");
  return bytes;
}

std::string read_text(const fs::path& path, std::size_t limit_bytes) {
  std::string bytes = read_bytes(path, limit_bytes);
  rapidjson::MemoryStream raw(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(raw);
  if (input.GetType() == rapidjson::kUTF8) {
    if (input.HasBOM()) bytes.erase(0, 3);
    return bytes;
  }
  rapidjson::StringBuffer text;
  while (input.Peek() != 0) {
    if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, text)) {
      throw InputError(path.string(), 0, "not valid Unicode text; save it as UTF-8");
    }
  }
  return {text.GetString(), text.GetSize()};
}

void replace_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    if (const int error = write_whole_file(path, 0, content); error != 0) throw_write_error(path, error);
    return;
  }
  const fs::path target = link_target(path);
  const fs::path aside = target.parent_path() / fmt::format(".gpuperf-{}-{:x}", getpid(), std::random_device()());
  int error = write_whole_file(aside, O_CREAT | O_EXCL, content);
  std::error_code ignored;
  if (fs::is_regular_file(target, ignored)) fs::permissions(aside, fs::status(target, ignored).permissions(), ignored);
  if (error == 0 && rename(aside.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    fs::remove(aside, ignored);
    throw_write_error(path, error);
  }
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw_write_error(path, EISDIR);
  const fs::path needed = is_stream(path) ? path : link_target(path).parent_path() / ".";
  if (access(needed.c_str(), W_OK) != 0) throw_write_error(path, errno);
}

}  // namespace gpuperf
