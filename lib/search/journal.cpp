#include "search/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <limits>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::search {
namespace {

constexpr std::string_view journal_name = "gpuperf-journal ";
constexpr int journal_version = 1;

Descriptor open_locked(const std::filesystem::path& path) {
  while (true) {
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file.is_open()) throw_write_error(path, errno);
    if (flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError(path.string(), 0, "another run is writing this output; wait for it, or choose another --out");
    }
    // The run that held the lock may have removed the file between our opening and locking it.
    struct stat status {};
    if (fstat(file.number(), &status) != 0 || status.st_nlink > 0) return file;
  }
}

}  // namespace

Journal::Journal(std::filesystem::path path, std::string_view identity)
    : path_(std::move(path)), file_(open_locked(path_)) {
  const std::string header = fmt::format("{}{} {}\n", journal_name, journal_version, content_hash(identity));
  const std::string content = read_bytes(path_, std::numeric_limits<std::size_t>::max());
  if (!journal_name.starts_with(content.substr(0, journal_name.size()))) {
    throw InputError(path_.string(), 0,
                     "is in the way of this run's journal, and is not one; move it, or choose another --out");
  }
  const bool resumes = content.starts_with(header);
  const std::size_t whole_bytes = resumes ? content.rfind('\n') + 1 : 0;
  for (const std::string_view line : split(std::string_view(content).substr(0, whole_bytes), '\n')) {
    const std::string_view record = line.substr(std::min(line.size(), content_hash_length + 1));
    if (line.starts_with(content_hash(record))) earlier_records_.emplace_back(record);
  }
  if (ftruncate(file_.number(), static_cast<off_t>(whole_bytes)) != 0) throw_write_error(path_, errno);
  if (const int error = resumes ? 0 : file_.write_all(header); error != 0) throw_write_error(path_, error);
}

void Journal::append(std::string_view record) {
  if (const int error = file_.write_all(fmt::format("{} {}\n", content_hash(record), record)); error != 0) {
    throw_write_error(path_, error);
  }
}

void Journal::remove() { unlink(path_.c_str()); }

}  // namespace gpuperf::search
