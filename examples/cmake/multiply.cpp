// Usage: multiply [LIBRARY...]. Multiplies two matrices on this program's own stream, and checks the product.

#include <cuda_runtime.h>
#include <gpuperf/gemm.hpp>

#include <cstdint>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gemm = gpuperf::gemm;

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Value>
auto allocate(std::size_t count) {
  Value* memory = nullptr;
  if (count > 0) check(cudaMalloc(&memory, count * sizeof(Value)));
  return std::unique_ptr<Value, decltype(&cudaFree)>(memory, cudaFree);
}

/// Small whole numbers, so that the product is exact.
std::vector<float> whole_numbers(std::size_t count, std::size_t period) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % period) - 3;
  return values;
}

/// All three matrices are column-major.
std::vector<float> reference_product(const std::vector<float>& a, const std::vector<float>& b, std::int64_t m,
                                     std::int64_t n, std::int64_t k) {
  std::vector<float> d(m * n);
  for (std::int64_t column = 0; column < n; ++column) {
    for (std::int64_t i = 0; i < k; ++i) {
      for (std::int64_t row = 0; row < m; ++row) d[row + column * m] += a[row + i * m] * b[i + column * k];
    }
  }
  return d;
}

bool multiply(const gemm::Library& library, std::int64_t m, std::int64_t n, std::int64_t k) {
  const gemm::Gemm product = library.prepare(gemm::packed({.type = gemm::Type::sgemm, .m = m, .n = n, .k = k}));

  const std::vector<float> a = whole_numbers(m * k, 7);
  const std::vector<float> b = whole_numbers(k * n, 11);
  std::vector<float> d(m * n);
  const auto device_a = allocate<float>(a.size());
  const auto device_b = allocate<float>(b.size());
  const auto device_d = allocate<float>(d.size());
  const auto workspace = allocate<char>(product.workspace_bytes());
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaMemcpyAsync(device_a.get(), a.data(), a.size() * sizeof(float), cudaMemcpyDefault, stream));
  check(cudaMemcpyAsync(device_b.get(), b.data(), b.size() * sizeof(float), cudaMemcpyDefault, stream));
  product.run({.a = device_a.get(), .b = device_b.get(), .d = device_d.get()}, workspace.get(), stream);
  check(cudaMemcpyAsync(d.data(), device_d.get(), d.size() * sizeof(float), cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(stream));

  const bool is_right = d == reference_product(a, b, m, n, k);
  std::cout << m << 'x' << n << 'x' << k << ": " << product.choice().kernel << " (" << product.choice().match
            << "): " << (is_right ? "PASS" : "FAIL") << '\n';
  return is_right;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const gemm::Library library({.files = {argv + 1, argv + argc}});
    for (const std::string& warning : library.warnings()) std::cerr << warning << '\n';
    return multiply(library, 1024, 512, 256) && multiply(library, 333, 77, 515) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
