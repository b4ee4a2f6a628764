// libnvrtc.so.13. A kernel's image is its source, which the stand-in for the driver gives to the emulator. It does not
// finish while the file that STAND_IN_HOLD names exists, and writes to it that it has begun.

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
STAND_IN_EXPORT int nvrtcVersion(int* major, int* minor) { return (*major = 13) * (*minor = 0); }
STAND_IN_EXPORT int nvrtcGetProgramLogSize(void*, std::size_t* bytes) { return static_cast<int>(*bytes = 0); }
STAND_IN_EXPORT int nvrtcGetProgramLog(void*, char*) { return 0; }

STAND_IN_EXPORT int nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return 0;
}

STAND_IN_EXPORT int nvrtcGetSupportedArchs(int* architectures) {
  *architectures = 90;
  return 0;
}

STAND_IN_EXPORT int nvrtcCreateProgram(std::string** program, const char* source, const char*, int, void*, void*) {
  *program = new std::string(source);
  return 0;
}

STAND_IN_EXPORT int nvrtcDestroyProgram(std::string** program) {
  delete *program;
  return 0;
}

STAND_IN_EXPORT int nvrtcCompileProgram(const std::string* program, int count, const char* const* options) {
  // The real one may otherwise skip its first compilation, after which an exit is not safe.
  if (std::count(options, options + count, std::string_view("--no-cache")) == 0) std::abort();
  const char* hold = program->find("gemm") == std::string::npos ? nullptr : std::getenv("STAND_IN_HOLD");
  if (hold) std::ofstream(hold, std::ios::in | std::ios::out) << "compiling";
  while (hold && access(hold, F_OK) == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return 0;
}

STAND_IN_EXPORT int nvrtcGetCUBINSize(const std::string* program, std::size_t* bytes) {
  *bytes = program->size();
  return 0;
}

STAND_IN_EXPORT int nvrtcGetCUBIN(const std::string* program, char* image) {
  program->copy(image, program->size());
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)

// Only users' own kernels need these.
STAND_IN_EXPORT int nvrtcAddNameExpression() { return 1; }  // NOLINT(readability-identifier-naming)
STAND_IN_EXPORT int nvrtcGetLoweredName() { return 1; }     // NOLINT(readability-identifier-naming)
