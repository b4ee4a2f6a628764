#include "coll/libraries.hpp"

#include <fmt/format.h>

namespace gpuperf::coll {
namespace {

std::string file_name_of(Library library) {
  if (library == Library::mpi) return "libmpi.so.40";  // Open MPI 3 to 5. No other MPI has this name.
  return library == Library::nccl ? "libnccl.so.2" : "librccl.so.1";
}

std::optional<SharedLibrary> open_library(Library library) {
  using Scope = SharedLibrary::Scope;
  return SharedLibrary::open({file_name_of(library)}, library == Library::mpi ? Scope::global : Scope::local);
}

std::string nccl_version(const SharedLibrary& library) {
  int (*get_version)(int*) = nullptr;
  library.bind(get_version, "ncclGetVersion");
  int code = 0;
  get_version(&code);
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

/// From "Open MPI v4.1.4, package: ...".
std::string mpi_version(const SharedLibrary& library) {
  int (*get_version)(char*, int*) = nullptr;
  library.bind(get_version, "MPI_Get_library_version");
  std::array<char, 8192> buffer{};
  int length = 0;
  get_version(buffer.data(), &length);
  const std::string_view text = buffer.data();
  const std::string_view name = text.substr(0, text.find(','));
  return std::string(name.substr(name.rfind('v') + 1));
}

}  // namespace

Backend backend_of(Library library) {
  if (library == Library::mpi) return Backend::cpu;
  return library == Library::nccl ? Backend::cuda : Backend::hip;
}

SharedLibrary require_library(Library library) {
  if (const auto opened = open_library(library)) return *opened;
  throw MachineError(fmt::format("{} ({}) was not found; install it{}, or add its folder to LD_LIBRARY_PATH",
                                 title_of(library), file_name_of(library),
                                 library == Library::mpi ? " (openmpi-bin on Debian)" : ""));
}

std::optional<LibraryInfo> find_library(Library library) {
  const auto opened = open_library(library);
  if (!opened) return std::nullopt;
  return LibraryInfo{library == Library::mpi ? mpi_version(*opened) : nccl_version(*opened), opened->path()};
}

}  // namespace gpuperf::coll
