#include "device/compile_cache.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "base/files.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

constexpr std::string_view small_kernel =
    "#include \"kernels/common/types.hpp\"\n"
    "extern \"C\" __global__ void mix(unsigned long long* value) { *value = gpuperf::kernels::scramble(*value); }";

std::vector<std::filesystem::path> cache_entries() {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(kernel_cache_folder().value())) {
    if (entry.path().filename() != "lock") paths.push_back(entry);
  }
  return paths;
}

}  // namespace

TEST_CASE("the cache keeps one private entry for each source and target, and mends a damaged one") {
  if (!has_compiler_or_skip(Backend::cuda)) return;
  const PrivateCache cache;
  CHECK(!is_cached(small_kernel, "sm_80"));
  const std::string image = compile_cached(small_kernel, "sm_80");
  CHECK(is_cached(small_kernel, "sm_80"));
  CHECK(!is_cached(small_kernel, "sm_90"));
  CHECK(std::filesystem::status(*kernel_cache_folder()).permissions() == std::filesystem::perms::owner_all);

  const auto entry = cache_entries().at(0);
  const std::string whole = read_bytes(entry);
  replace_file(entry, whole.substr(0, whole.size() / 2));
  CHECK(compile_cached(small_kernel, "sm_80") == image);
  CHECK(read_bytes(entry) == whole);
}

TEST_CASE("processes that race for an entry all get a whole one") {
  if (!has_compiler_or_skip(Backend::cuda)) return;
  const PrivateCache cache;
  const std::string expected = compile(small_kernel, "sm_80").image;
  constexpr int racers = 4;
  for (int i = 0; i < racers; ++i) {
    if (fork() == 0) _exit(compile_cached(small_kernel, "sm_80") == expected ? 0 : 1);
  }
  for (int i = 0, status = 0; i < racers; ++i) {
    wait(&status);
    CHECK(status == 0);
  }
  CHECK(cache_entries().size() == 1);
}

TEST_CASE("a source that does not compile gives the compiler's reason, and is not cached") {
  if (!has_compiler_or_skip(Backend::cuda)) return;
  const PrivateCache cache;
  CHECK_THROWS_WITH(compile_cached("__global__ void broken() { undeclared(); }", "sm_80"), contains("undeclared"));
  CHECK(cache_entries().empty());
}

TEST_CASE("hiprtc's version, which the cache and journals go by, is that of its release") {
  if (!has_compiler_or_skip(Backend::hip)) return;
  const CompilerInfo hiprtc = *find_compiler(Backend::hip);
  CHECK(hiprtc.version.starts_with(std::string("hiprtc ") + hiprtc.library_path.back() + "."));
}

TEST_CASE("a target that hiprtc does not know is an error, and leaves the process sound") {
  if (!has_compiler_or_skip(Backend::hip)) return;
  CHECK_THROWS_WITH(compile(small_kernel, "gfx9999"), contains("gfx9999"));
  CHECK_NOTHROW(compile(small_kernel, "gfx90a:xnack-"));
}

TEST_CASE("devices are named as the manual says") {
  CHECK(parse_device_id("CUDA:3") == DeviceId{Backend::cuda, 3});
  CHECK(parse_device_id("hip") == DeviceId{Backend::hip, 0});
  for (const char* wrong : {"gpu", "cuda:", "cuda:-1", "cuda:1:2"}) CHECK_THROWS_AS(parse_device_id(wrong), InputError);
  CHECK_THROWS_AS(find_device(DeviceId{Backend::cuda, 999}), MachineError);
}

}  // namespace gpuperf::test
