#include "device/cpu.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "results/model.hpp"

namespace gpuperf {
namespace {

/// The number after `key` at the start of a line of a kernel file.
std::optional<std::size_t> kernel_figure(const char* path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return parse_number<std::size_t>(split(trimmed(line.substr(key.size())), ' ').front());
  }
  return std::nullopt;
}

class Cpu final : public Device {
 public:
  explicit Cpu(DeviceInfo info) : info_(std::move(info)) {}

  const DeviceInfo& info() const override { return info_; }

  std::size_t free_memory_bytes() const override {
    const auto available_kib = kernel_figure("/proc/meminfo", "MemAvailable:");
    const std::size_t available = available_kib ? *available_kib * 1024 : info_.memory_bytes;
    return std::min(available, kernel_figure("/sys/fs/cgroup/memory.max").value_or(available));
  }

  DeviceBuffer allocate(std::size_t bytes) override {
    bytes = std::max<std::size_t>(bytes, 1);
    // Linux grants more than it has and kills the process later, so the refusal has to come from here.
    void* memory = bytes > free_memory_bytes()
                       ? MAP_FAILED
                       : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw OutOfDeviceMemory(fmt::format("cannot allocate {} bytes of memory", bytes));
    return {static_cast<std::byte*>(memory), [bytes](std::byte* address) { munmap(address, bytes); }};
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }
  void download(void* to, const void* from, std::size_t bytes) override { upload(to, from, bytes); }
  void fill(void* to, std::uint8_t value, std::size_t bytes) override { std::memset(to, value, bytes); }
  void synchronize() override {}

  std::unique_ptr<Recording> record(std::function<void()> enqueue) override {
    return std::make_unique<DirectRecording>(std::move(enqueue));
  }

  std::vector<double> time_us(std::span<const Recording* const> recordings) override {
    std::vector<double> durations_us;
    for (const Recording* recording : recordings) {
      const auto start = std::chrono::steady_clock::now();
      recording->replay();
      const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
      durations_us.push_back(elapsed.count());
    }
    return durations_us;
  }

  bool is_throttled() override { return false; }

 private:
  DeviceInfo info_;
};

}  // namespace

DeviceInfo describe_cpu() {
  constexpr long least_cache_bytes = 8L << 20;  // virtual machines often report none
  utsname system{};
  uname(&system);
  return {.name = *results::find_field(results::host_facts(), "cpu"),
          .architecture = system.machine,
          .processor_count = static_cast<int>(core_count()),
          .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          .cache_bytes = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), least_cache_bytes))};
}

std::unique_ptr<Device> open_cpu(const DeviceInfo& info) { return std::make_unique<Cpu>(info); }

}  // namespace gpuperf
