#include "gemm/select/miss_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include "base/files.hpp"
#include "gemm/problem_fields.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::gemm {

MissLog::MissLog(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
  if (!file_.is_open()) throw_write_error(path_, errno);
  const std::string header = fmt::format("{},{}", fmt::join(field_names, ","), misses_version_column);
  std::string start(header.size(), '\0');
  flock(file_.number(), LOCK_EX);  // so that only one process writes the header
  if (pread(file_.number(), start.data(), start.size(), 0) <= 0) {
    append_line(header);
  } else if (start != header) {
    throw InputError(path_.string(), 0, "is not a log of misses; name another file");
  }
  flock(file_.number(), LOCK_UN);
}

void MissLog::add(const Problem& problem) {
  append_line(fmt::format("{},{}", fmt::join(fields_of(problem).texts, ","), misses_version));
}

void MissLog::append_line(const std::string& line) {
  if (const int error = file_.write_all(line + '\n'); error != 0) throw_write_error(path_, error);
}

}  // namespace gpuperf::gemm
