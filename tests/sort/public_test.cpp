// The sorts of gpuperf/sort.hpp, against std::stable_sort.
// `compute-sanitizer build/test_sort "[sanitize]"` runs the part that suits it.

#include "device/gpu.hpp"
#include "reference.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

const std::vector<KeySource> key_sources = {uniform_keys,
                                            sparse_keys,
                                            few_keys,
                                            special_keys,
                                            awkward_keys,
                                            masked_keys(0),
                                            masked_keys(0x0F00'00F0'0F00),
                                            [](std::size_t index, std::mt19937_64& /*random*/) { return index; },
                                            [](std::size_t index, std::mt19937_64& /*random*/) { return ~index / 3; }};

/// Over 60 turns, every key type with every size of value.
sort::Format format_of_turn(std::size_t turn) {
  return {static_cast<sort::KeyType>(turn % 10), (1 << (turn + turn / 30) % 6) / 2,
          turn / 3 % 2 == 0 ? sort::Order::ascending : sort::Order::descending};
}

bool sorts_on_cpu(sort::Format format, std::size_t count, const KeySource& keys) {
  SortTrial trial(format, count, keys, sort::cpu_scratch_bytes(format, count));
  sort::sort_on_cpu(format, trial.arrays(), trial.scratch());
  return trial.is_right();
}

bool sorts_on_gpu(Gpu& gpu, const sort::GpuSort& gpu_sort, sort::Format format, std::size_t count,
                  const KeySource& keys) {
  SortTrial trial(format, count, keys, gpu_sort.scratch_bytes(count));
  const DeviceBuffer copy = gpu.allocate_copy<unsigned char>(trial.memory());
  gpu_sort.prepare(count);
  gpu_sort.sort(trial.arrays(copy.get()), trial.scratch(copy.get()), gpu.stream());
  gpu.download(trial.memory().data(), copy.get(), trial.memory().size());
  return trial.is_right();
}

}  // namespace

TEST_CASE("the CPU sort is stable for every format, count and kind of key") {
  for (std::size_t turn = 0; turn < 60; ++turn) {
    for (std::size_t source = 0; source < key_sources.size(); ++source) {
      const std::size_t count = std::array<std::size_t, 7>{0, 1, 2, 32, 33, 257, 3001}[(turn + source) % 7];
      CAPTURE(turn, source, count);
      CHECK(sorts_on_cpu(format_of_turn(turn), count, key_sources[source]));
    }
  }
}

TEST_CASE("the CPU sort shares large inputs between threads") {
  for (std::size_t turn = 0; turn < 12; ++turn) {
    CAPTURE(turn);
    CHECK(sorts_on_cpu(format_of_turn(turn), 100'003, key_sources[turn * 4 % key_sources.size()]));
  }
  CHECK(sorts_on_cpu({sort::KeyType::i64, 16}, 150'001, sparse_keys));
}

TEST_CASE("the reference notices an output that was not written") {
  const sort::Format format{sort::KeyType::i32, 4};
  CHECK_FALSE(SortTrial(format, 10, uniform_keys, 0).is_right());
}

TEST_CASE("a wrong request is refused before anything is written") {
  const sort::Format format{sort::KeyType::i32, 4};
  SortTrial trial(format, 100, uniform_keys, sort::cpu_scratch_bytes(format, 100));
  const auto refusal = [&](auto spoil) -> std::string {
    sort::Format spoilt_format = format;
    sort::Arrays arrays = trial.arrays();
    sort::Scratch scratch = trial.scratch();
    spoil(spoilt_format, arrays, scratch);
    try {
      sort::sort_on_cpu(spoilt_format, arrays, scratch);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  CHECK(
      refusal([](auto& spoilt, auto&, auto&) { spoilt.value_bytes = 3; }).starts_with("cannot sort values of 3 bytes"));
  CHECK(refusal([](auto&, auto&, auto& scratch) { --scratch.bytes; }).starts_with("sorting 100 items needs"));
  CHECK(refusal([](auto&, auto& arrays, auto&) { arrays.keys_in = arrays.keys_out; }) ==
        "cannot sort: keys_out overlaps keys_in");
  CHECK(refusal([](auto&, auto& arrays, auto&) { arrays.values_in = nullptr; }) == "cannot sort: values_in is null");
  CHECK(refusal([](auto&, auto& arrays, auto&) { arrays.keys_out = static_cast<char*>(arrays.keys_out) + 1; }) ==
        "cannot sort: keys_out is not aligned to 4 bytes");
  CHECK(refusal([](auto&, auto&, auto&) {}).empty());
}

TEST_CASE("the GPU sort is stable for counts on every route", "[gpu][sanitize]") {
  const auto device = gpu_or_skip();
  if (!device) {
    CHECK_THROWS_AS(sort::GpuSort({}), MachineError);
    return;
  }
  Gpu gpu(*device);
  std::size_t source = 0;
  for (const std::size_t turn : {0, 11, 3, 8, 29, 32, 17}) {
    const sort::GpuSort gpu_sort(format_of_turn(turn));
    for (const std::size_t count : {0, 1, 1000, 5003, 33'001, 70'001, 70'002}) {
      CAPTURE(turn, count, source);
      CHECK(sorts_on_gpu(gpu, gpu_sort, format_of_turn(turn), count, key_sources[source++ % key_sources.size()]));
    }
  }
}

TEST_CASE("the GPU sort settles a bucket's long ties", "[gpu][sanitize]") {
  const auto device = gpu_or_skip();
  if (!device) return;
  const sort::Format format{sort::KeyType::i64, 2};
  Gpu gpu(*device);
  CHECK(sorts_on_gpu(gpu, sort::GpuSort(format), format, 100'003, awkward_keys));
}

TEST_CASE("the GPU sort passes over unaligned arrays that do not fit on chip", "[gpu][sanitize]") {
  const auto device = gpu_or_skip();
  if (!device) return;
  constexpr std::size_t count = 1'100'003;
  const sort::Format format{sort::KeyType::f64, 16, sort::Order::descending};
  Gpu gpu(*device);
  const sort::GpuSort gpu_sort(format);
  CHECK(sorts_on_gpu(gpu, gpu_sort, format, count, sparse_keys));
  CHECK(sorts_on_gpu(gpu, gpu_sort, format, count, awkward_keys));
  CHECK(sorts_on_gpu(gpu, gpu_sort, format, count, normal_keys));
}

}  // namespace gpuperf::test
