// Programs that use the stand-ins for cuBLAS and know nothing of gpuperf. run_test.cpp runs each under the layer, and
// checks what is said of it. The kernels are the real ones, on the emulator.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/files.hpp"
#include "device/cpu.hpp"
#include "layer/emulated_machine.hpp"
#include "support/catch.hpp"
#include "support/skips.hpp"

extern "C" void cublasSgemm_v2();  // NOLINT(readability-identifier-naming)

namespace gpuperf::test {
namespace {

using stand_in::Handle;

const std::string sgemm = "cublasSgemm_v2";
const std::string lt_matmul = "cublasLtMatmul";
const std::string plain = "sgemm,NN,40,24,1,32,lda=44,ldb=36,ldd=48,alpha=2,beta=-1,in_place=true";
const std::string packing = "sgemm,NN,72,64,1,40,ldd=80,beta=1,in_place=true";

/// Describes the same memory as a row-major matrix, which is then the transpose.
void make_row_major(stand_in::Descriptor& layout) {
  std::swap(layout.attributes[2], layout.attributes[3]);
  layout.set(1, 1);
}

}  // namespace

TEST_CASE("classic calls", "[.program]") {
  const std::string layouts = ",lda=48,ldb=32,ldd=56,alpha=2,beta=-1,in_place=true";
  const std::string single = ",TT,40,24,1,32" + layouts;
  const std::string strided = ",TT,40,24,3,32,stride_a=1984,stride_b=1056,stride_d=1360" + layouts;
  const auto by_pointers = [&](const char* alignment) {
    return ",TT,40,24,3,32,batching=pointers" + layouts + alignment;
  };
  const std::vector<std::pair<std::string, std::string>> calls = {
      {"cublasSgemm_v2", "sgemm" + single},
      {"cublasSgemmStridedBatched", "sgemm" + strided},
      {"cublasSgemmBatched", "sgemm" + by_pointers(",alignment=4")},
      {"cublasDgemm_v2", "dgemm" + single},
      {"cublasDgemmStridedBatched", "dgemm" + strided},
      {"cublasDgemmBatched", "dgemm" + by_pointers(",alignment=8")},
      {"cublasHgemm", "hgemm" + single},
      {"cublasHgemmStridedBatched", "hgemm" + strided},
      {"cublasHgemmBatched", "hgemm" + by_pointers(",alignment=2")},
      {"cublasSgemmEx", "hpa_hgemm" + single},
      {"cublasGemmEx", "hpa_bf16gemm" + single + ",out_type=f32"},
      {"cublasGemmStridedBatchedEx", "hpa_hgemm" + strided},
      {"cublasGemmBatchedEx", "sgemm" + by_pointers(",alignment=4")}};
  std::vector<TunedProblem> tuned;
  tuned.reserve(calls.size());
  for (const auto& [function, problem] : calls) tuned.push_back({problem});
  const stand_in::Driver& driver = start_machine(tuned);
  stand_in::Stream stream;
  Handle handle{.stream = &stream};
  for (const auto& [function, problem] : calls) {
    INFO(function);
    Product product(problem);
    CHECK(is_taken(product, function, handle));
    CHECK(is_taken(product, function + "_64", handle));
  }
  CHECK(stream.launches == 26);
  CHECK(driver.misuses.empty());
}

TEST_CASE("cuBLASLt calls", "[.program]") {
  const std::string fused = "hpa_bf16gemm,TN,40,24,2,32,ldc=48,alpha=2,beta=1,bias=true,activation=relu";
  const std::string by_address = plain + ",scalars=device";
  start_machine({{fused}, {plain}, {by_address}});
  Handle handle;
  for (const std::string& problem : {fused, plain, by_address}) {
    Product product(problem);
    CHECK(is_taken(product, lt_matmul, handle));
  }
  Product classic(by_address);
  Handle on_device{.pointer_mode = 1};
  CHECK(is_taken(classic, sgemm, on_device));

  Product row_major_a(plain);
  make_row_major(row_major_a.layouts[0]);
  row_major_a.operation.set(3, 1);
  CHECK(is_taken(row_major_a, lt_matmul, handle));

  Product row_major(plain);
  std::ranges::for_each(row_major.layouts, make_row_major);
  row_major.swap_a_and_b_for_lt();
  CHECK(is_taken(row_major, lt_matmul, handle));

  const auto is_passed_on_after = [&](const std::function<void(Product&)>& change) {
    Product product(fused);
    change(product);
    return is_passed_on(product, lt_matmul, handle);
  };
  CHECK(is_passed_on_after([](Product& p) { p.operation.set(stand_in::future_attribute, 6); }));
  CHECK(is_passed_on_after([](Product& p) { p.operation.set(17, p.a); }));          // a scale
  CHECK(is_passed_on_after([](Product& p) { p.operation.set(7, 4 | 32 | 128); }));  // GELU that keeps its input
  CHECK(is_passed_on_after([](Product& p) { p.operation.set(2, 2); }));             // a vector of alpha
  CHECK(is_passed_on_after([](Product& p) { p.layouts[1].set(7, 64L); }));          // planes
  CHECK(is_passed_on_after([](Product& p) { p.layouts[0].set(1, 2); }));            // tiles
  CHECK(is_passed_on_after([](Product& p) { p.operation.set(26, 0); }));            // a bias in f32
  CHECK(is_passed_on_after([](Product& p) { p.layouts[1].set(2, 31L); }));          // sizes that disagree
  CHECK(is_passed_on_after([](Product& p) { p.operation.set(8, nullptr); }));
}

TEST_CASE("calls for the vendor", "[.program]") {
  const std::string slow = "sgemm,NN,8,8,1,8";
  const std::string brief = "sgemm,NN,16,8,1,8";
  start_machine({{plain}, {.problem = slow, .vendor_us = 5400}, {.problem = brief, .us = 1, .vendor_us = 2.5}});
  Handle handle;
  Product product(plain);
  REQUIRE(is_taken(product, sgemm, handle));
  CHECK(is_passed_on(product, "cublasCgemm_v2", handle));
  for (const std::string& problem : {slow, brief, std::string("dgemm,NN,8,8,1,8"), std::string("sgemm,NN,8,8,1,0")}) {
    Product other(problem);
    CHECK(is_passed_on(other, "cublasGemmEx", handle));
  }
  for (const int math_mode : {1, 2, 2 | 16, 3, 4}) {  // with 3 it is TF32, for which nothing is tuned
    Handle in_mode{.math_mode = math_mode};
    CHECK(is_passed_on(product, sgemm, in_mode));
  }
  Handle confined{.sm_count_target = 2};
  CHECK(is_passed_on(product, sgemm, confined));
  stand_in_set_device(-1);
  CHECK(is_passed_on(product, sgemm, handle));
  stand_in_set_device(0);

  product.algorithm = 99;
  CHECK(is_taken(product, "cublasGemmEx", handle));
  product.algorithm = 100;
  CHECK(is_passed_on(product, "cublasGemmEx", handle));
  product.compute_type = 69;
  CHECK(is_passed_on(product, "cublasGemmEx", handle));
  product.problem.b.ld = 31;
  CHECK(is_passed_on(product, sgemm, handle));
  Product overlapping(plain);
  overlapping.a = overlapping.d();
  CHECK(is_passed_on(overlapping, sgemm, handle));
}

TEST_CASE("TF32 that a variable forbids", "[.program]") {
  start_machine({{plain}});
  Handle handle{.math_mode = 3};
  Product product(plain);
  CHECK(is_taken(product, sgemm, handle));
}

TEST_CASE("each way to reach cuBLAS", "[.program]") {
  start_machine({{plain}});
  Product product(plain);
  const auto takes = [&](void* function, int major) {
    Handle handle{.major = major};
    product.reset();
    const bool is_ours = product.call(function, {}, handle) == 0 && handle.calls == 0 && product.is_computed();
    handle.math_mode = 2;
    return is_ours && product.call(function, {}, handle) == 0 && handle.calls == 1;
  };
  CHECK(takes(reinterpret_cast<void*>(cublasSgemm_v2), 13));
  CHECK(takes(dlsym(RTLD_DEFAULT, sgemm.c_str()), 13));
  CHECK(takes(dlsym(dlopen("libcublas.so.13", RTLD_LAZY), sgemm.c_str()), 13));

  void* extension = dlopen(stand_in_path(12, "libextension.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  REQUIRE(extension);
  CHECK(takes(dlsym(extension, "extension_sgemm"), 12));
  CHECK(takes(dlsym(dlopen(stand_in_path(12, "libcublas.so.12").c_str(), RTLD_LAZY), sgemm.c_str()), 12));
  CHECK(dlerror() == nullptr);
  Handle of_12{.major = 12};
  product.reset();
  CHECK(product.call_lt(dlsym(dlopen("libcublasLt.so.12", RTLD_LAZY), lt_matmul.c_str()), of_12) == 0);
  CHECK(product.is_computed());

  // A second copy has handles of its own, which the layer could not read.
  std::filesystem::copy(stand_in_path(13, "libcublas.so.13"), "copy.so");
  Handle handle;
  CHECK(product.call(dlsym(dlopen("./copy.so", RTLD_LAZY), sgemm.c_str()), {}, handle) == 0);
  CHECK(handle.calls == 1);

  const auto dlsym_in_extension = reinterpret_cast<void* (*)(void*, const char*)>(dlsym(extension, "extension_dlsym"));
  CHECK(dlsym(RTLD_DEFAULT, "extension_sgemm") == nullptr);
  CHECK(dlsym_in_extension(RTLD_DEFAULT, "extension_sgemm") == dlsym(extension, "extension_sgemm"));
  CHECK(dlsym_in_extension(RTLD_NEXT, "stand_in_gemm") == dlsym(extension, "stand_in_gemm"));
  CHECK(dlsym(extension, "cublasNoSuchFunction") == nullptr);
  CHECK(dlerror() != nullptr);
}

TEST_CASE("a compiler that takes its time", "[.program]") {
  const std::string cheap = "sgemm,NN,40,24,1,32";
  start_machine({{plain}, {.problem = cheap, .us = 100, .vendor_us = 400}});
  Handle handle;
  Product product(plain);
  for (int i = 0; i < 3; ++i) CHECK(is_passed_on(product, sgemm, handle));
  Product too_cheap(cheap);
  CHECK(is_passed_on(too_cheap, sgemm, handle));
  std::filesystem::remove(std::getenv("STAND_IN_HOLD"));
  int attempts_left = 3000;
  while (!is_taken(product, sgemm, handle) && --attempts_left > 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(attempts_left > 0);
}

TEST_CASE("an exit while the compiler works", "[.program]") {
  start_machine({{plain}});
  Handle handle;
  Product product(plain);
  CHECK(is_passed_on(product, sgemm, handle));
  while (std::filesystem::is_empty(std::getenv("STAND_IN_HOLD"))) std::this_thread::yield();
  // Handlers run latest first, so the compiler can finish only once the exit has begun.
  std::atexit([] { std::filesystem::remove(std::getenv("STAND_IN_HOLD")); });
}

TEST_CASE("one call that is taken", "[.program]") {
  start_machine({{plain}});
  Handle handle;
  Product product(plain);
  CHECK(is_taken(product, sgemm, handle));
}

TEST_CASE("the deterministic mode of PyTorch", "[.program]") {
  void* torch = dlopen("libtorch_cpu.so.1.13", RTLD_LAZY);
  if (!torch) return report_skipped("needs Debian 12's PyTorch");
  start_machine({{plain}});
  const auto context = reinterpret_cast<void* (*)()>(dlsym(torch, "_ZN2at13globalContextEv"));
  const auto set =
      reinterpret_cast<void (*)(void*, bool, bool)>(dlsym(torch, "_ZN2at7Context26setDeterministicAlgorithmsEbb"));
  set(context(), true, false);
  Handle handle;
  Product product(plain);
  CHECK(is_taken(product, sgemm, handle));
}

TEST_CASE("one call on an untuned GPU, and no exit handlers", "[.program]") {
  start_machine({}, describe_cpu().name);
  Handle handle;
  Product product(plain);
  const bool is_right = is_passed_on(product, sgemm, handle);
  if (std::getenv("STAND_IN_EXITS_NORMALLY") == nullptr) _exit(is_right ? 0 : 1);
  CHECK(is_right);
}

TEST_CASE("workspaces and graphs", "[.program]") {
  stand_in::Driver& driver = start_machine({{packing, emulating_kernel}});
  stand_in::Stream stream;
  Handle handle{.stream = &stream};
  Product product(packing);
  CHECK(is_taken(product, sgemm, handle));
  CHECK(driver.pool_allocations == 1);

  alignas(256) static std::array<std::byte, 1 << 20> lent;
  product.workspace = lent;
  CHECK(is_taken(product, lt_matmul, handle));
  CHECK(driver.pool_allocations == 1);
  product.workspace = std::span(lent).first(256);
  CHECK(is_taken(product, lt_matmul, handle));
  CHECK(driver.pool_allocations == 2);

  std::array<stand_in::Graph, 18> graphs;
  const auto capture = [&](std::size_t i) {
    graphs.at(i).id = i;
    stream.captured_into = &graphs.at(i);
  };
  for (std::size_t i = 0; i < 16; ++i) {
    capture(i);
    for (int call = 0; call < (i == 0 ? 2 : 1); ++call) CHECK(is_taken(product, sgemm, handle));
  }
  capture(16);
  CHECK(is_passed_on(product, sgemm, handle));
  graphs[3].releases.at(0)();
  capture(17);
  CHECK(is_taken(product, sgemm, handle));
  CHECK(driver.plain_allocations == 16);

  stream.captured_into = nullptr;
  driver.has_memory = false;
  CHECK(is_passed_on(product, sgemm, handle));
  driver.has_memory = true;
  CHECK(is_taken(product, sgemm, handle));
  driver.launches_until_failure = 1;
  CHECK(is_passed_on(product, sgemm, handle));
  CHECK(is_passed_on(product, sgemm, handle));
  CHECK(driver.pool_streams.empty());
  CHECK(driver.misuses.empty());
}

TEST_CASE("threads, devices and a fork", "[.program]") {
  const stand_in::Driver& driver = start_machine({{plain}});
  std::atomic<int> taken = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&taken, i] {
        stand_in_set_device(i % 2);
        Handle handle;
        Product product(plain);
        for (int call = 0; call < 5; ++call) taken += is_taken(product, sgemm, handle) ? 1 : 0;
      });
    }
  }
  CHECK(taken == 20);
  CHECK(driver.modules_loaded == 2);
  CHECK(driver.misuses.empty());

  Handle handle;
  Product product(plain);
  const pid_t child = fork();
  if (child == 0) _exit(is_passed_on(product, sgemm, handle) ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(is_taken(product, sgemm, handle));
}

TEST_CASE("a vendor that is off by one", "[.program]") {
  start_machine({{plain}});
  Handle handle{.error = 1};
  Product product(plain);
  for (int i = 0; i < 5; ++i) {
    product.reset();
    CHECK(product.call(linked(sgemm), {}, handle) == 0);
    CHECK(product.is_computed());
  }
  CHECK(handle.calls == 3);
}

}  // namespace gpuperf::test
