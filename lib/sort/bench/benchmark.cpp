#include "sort/bench/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/parallel.hpp"
#include "device/compile_cache.hpp"
#include "sort/bench/axes.hpp"
#include "sort/bench/testbed.hpp"
#include "sort/gpu/plan.hpp"
#include "sort/peer/stable_sort.hpp"

namespace gpuperf::sort {
namespace {

class Benchmark {
 public:
  Benchmark(const BenchmarkRequest& request, Progress& progress)
      : request_(request), progress_(progress), device_(open_device(request.device)), testbed_(*device_) {}

  BenchmarkResult run() {
    if (as_gpu(*device_)) {
      compile();
    } else if (request_.has_peer) {
      peer_name_ = "std::stable_sort";
    }
    Seconds expected{};
    for (const SortCase& sort_case : request_.cases) expected += expected_time(sort_case, request_.device);
    progress_.start(request_.cases.size(), expected);
    BenchmarkResult result{.device = request_.device, .peer_name = peer_name_};
    for (const SortCase& sort_case : request_.cases) {
      result.cases.push_back(measure(sort_case));
      progress_.advance(results::to_string(identifying_axes(sort_case)), expected_time(sort_case, request_.device));
    }
    return result;
  }

 private:
  Policy policy_for(Format format) const { return request_.tuning.policy_for(format, request_.device); }
  CubInstance cub_instance_for(const SortCase& sort_case) const {
    return {sort_case.offset_bytes, request_.tuning.cub_policy_for(sort_case.format, sort_case.offset_bytes)};
  }

  CubModule& cub_module_for(Format format) {
    const auto found = std::ranges::find(cub_modules_, format, &CubModule::format);
    return found == cub_modules_.end() ? cub_modules_.emplace_back(CubModule{format}) : *found;
  }

  void build_cub() {
    for (const SortCase& sort_case : request_.cases) {
      std::vector<CubInstance>& instances = cub_module_for(sort_case.format).instances;
      if (std::ranges::count(instances, cub_instance_for(sort_case)) == 0)
        instances.push_back(cub_instance_for(sort_case));
    }
    try {
      cub_.emplace(request_.device.architecture, request_.cccl);
      parallel_for(cub_modules_.size(), [&](std::size_t i) { cub_->build(cub_modules_[i]); });
      peer_name_ = cub_->version(cub_modules_.front());
    } catch (const Error& error) {
      if (!request_.cccl.empty()) throw;
      progress_.note(fmt::format("running without CUB, since {}", error.what()));
      cub_.reset();
    }
  }

  void compile() {
    std::vector<std::string> sources =
        sources_for(request_.cases, request_.device, [&](Format format) { return std::vector{policy_for(format)}; });
    const std::string& architecture = request_.device.architecture;
    if (!std::ranges::all_of(sources, [&](const std::string& source) { return is_cached(source, architecture); })) {
      progress_.note("compiling the sorts; later runs find them in the cache");
    }
    const BackgroundCompiler ours(
        1, [&](std::size_t /*job*/) { return sources; }, architecture);
    if (request_.has_peer && request_.device.id.backend == Backend::cuda) build_cub();
    precompile(sources, architecture);
  }

  std::unique_ptr<Sorter> peer_for(const SortCase& sort_case) {
    if (peer_name_.empty()) return nullptr;
    if (!cub_) return make_stable_sorter(sort_case.format);
    return cub_->load(*as_gpu(*device_), cub_module_for(sort_case.format), cub_instance_for(sort_case));
  }

  CaseResult measure(const SortCase& sort_case) {
    CaseResult result{.sort_case = sort_case, .skipped = reason_to_skip(sort_case, request_.device.id.backend)};
    if (!result.skipped.empty()) return result;
    const bool is_gpu = as_gpu(*device_) != nullptr;
    const Policy policy = is_gpu ? policy_for(sort_case.format) : Policy();
    const auto ours = make_sorter(*device_, sort_case.format, &policy);
    const auto peer = peer_for(sort_case);
    std::vector<const Sorter*> sorters = {ours.get()};
    if (peer) sorters.push_back(peer.get());
    try {
      testbed_.load(sort_case, sorters);
    } catch (const OutOfDeviceMemory& error) {
      result.skipped = error.what();
      return result;
    }

    std::vector<SortTiming> timings;
    timings.reserve(sorters.size());
    for (const Sorter* sorter : sorters) {
      timings.push_back({.scratch_bytes = sorter->scratch_bytes(sort_case.count), .flaw = testbed_.check(*sorter)});
    }
    const std::size_t least_samples = sort_case.count >> (is_gpu ? 26 : 19) == 0 ? 7 : 3;
    std::vector<measure::Timing> measured =
        testbed_.time(sorters, {.least_samples = least_samples, .most_samples = 49, .most_us = 20'000});
    for (std::size_t i = 0; i < sorters.size(); ++i) timings[i].timing = std::move(measured[i]);
    result.ours = timings.front();
    if (peer) result.peer = timings.back();
    return result;
  }

  const BenchmarkRequest& request_;
  Progress& progress_;
  std::unique_ptr<Device> device_;
  Testbed testbed_;
  std::optional<CubBuilder> cub_;
  std::vector<CubModule> cub_modules_;
  std::string peer_name_;
};

}  // namespace

std::string CaseResult::failure() const {
  if (!ours.flaw.empty()) return "our sort: " + ours.flaw;
  return peer && !peer->flaw.empty() ? "the peer: " + peer->flaw : "";
}

BenchmarkResult run_benchmark(const BenchmarkRequest& request, Progress& progress) {
  return Benchmark(request, progress).run();
}

std::string reason_to_skip(const SortCase& sort_case, Backend backend) {
  if (sort_case.offset_bytes == 4 && sort_case.count >> 32 != 0)
    return "needs OffsetT=I64, as the count takes more than 32 bits";
  if (backend == Backend::hip && Testbed::most_threads(sort_case) >> 32 != 0)
    return "needs 2^32 threads or more to be made and checked, and HIP launches fewer";
  return "";
}

std::vector<std::string> sources_for(std::span<const SortCase> cases, const DeviceInfo& device,
                                     const std::function<std::vector<Policy>(Format)>& policies_for) {
  std::set<std::string> distinct;
  const auto add = [&](const std::vector<std::string>& sources) { distinct.insert(sources.begin(), sources.end()); };
  for (const SortCase& sort_case : cases) {
    add(Testbed::sources(sort_case, device));
    for (const Policy& policy : policies_for(sort_case.format))
      add(kernel_sources(sort_case.format, policy, device, sort_case.count));
  }
  return {distinct.begin(), distinct.end()};
}

Seconds expected_time(const SortCase& sort_case, const DeviceInfo& device) {
  const double bytes = static_cast<double>(sort_case.count) * (pair_bytes(sort_case.format) + 8);
  return Seconds(0.01 + bytes * (device.id.backend == Backend::cpu ? 3e-8 : 3e-11));
}

}  // namespace gpuperf::sort
