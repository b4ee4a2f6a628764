// Usage: time_scale THREADS FILE. Times a kernel of your own into a file that `gpuperf compare` reads:
//
//   time_scale 32 before.json && time_scale 256 after.json && gpuperf compare before.json after.json

#include <gpuperf/benchmark.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

__global__ void scale(const float* in, float* out, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 2 * in[i];
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Returns whether the output was right.
bool time_scale(gpuperf::Benchmark& benchmark, unsigned threads, int log2_count) {
  // Each call takes the next set of buffers, so that it does not find its data in the cache.
  constexpr std::size_t sets = 16;
  const std::size_t count = std::size_t{1} << log2_count;
  std::vector<float> values(sets * count);
  // Neighbours differ, so that the check sees a wrong index.
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 1009 + 1);
  const std::size_t bytes = values.size() * sizeof(float);
  float* in = nullptr;
  float* out = nullptr;
  check(cudaMalloc(&in, bytes));
  check(cudaMalloc(&out, bytes));
  check(cudaMemcpy(in, values.data(), bytes, cudaMemcpyDefault));
  check(cudaMemset(out, 0, bytes));
  check(cudaDeviceSynchronize());

  const gpuperf::CaseName name{"scale", {{"Elements", "2^" + std::to_string(log2_count)}}};
  const auto call = [&](void* stream, std::size_t set) {
    const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
    scale<<<blocks, threads, 0, static_cast<cudaStream_t>(stream)>>>(in + set * count, out + set * count, count);
    check(cudaGetLastError());
  };
  const gpuperf::TimeSummary time = benchmark.time(name, call, {.buffer_sets = sets});

  std::vector<float> scaled(values.size());
  check(cudaMemcpy(scaled.data(), out, bytes, cudaMemcpyDefault));
  const bool is_right = std::equal(values.begin(), values.end(), scaled.begin(),
                                   [](float value, float result) { return result == 2 * value; });
  if (!is_right) benchmark.add_failure(name, "wrong output");
  std::printf("2^%d elements: %.2f us, noise %.2f%%: %s\n", log2_count, time.median_us, 100 * time.noise,
              is_right ? "PASS" : "FAIL");
  check(cudaFree(in));
  check(cudaFree(out));
  return is_right;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const int threads = argc == 3 ? std::atoi(argv[1]) : 0;
    if (threads <= 0) throw std::runtime_error("usage: time_scale THREADS FILE");
    gpuperf::Benchmark benchmark("time_scale", "cuda");
    bool is_right = true;
    for (const int log2_count : {20, 22}) is_right &= time_scale(benchmark, threads, log2_count);
    benchmark.save(argv[2]);
    return is_right ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
