// What a call brings: a bias, and scalars of its own.

#include <cmath>

#include "base/files.hpp"
#include "device/gpu.hpp"
#include "gemm/problem/fields.hpp"
#include "gpuperf/gemm.h"
#include "gpuperf/gemm.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {
namespace {

using Pair = std::array<float, 2>;

/// An sgemm of 2 x 1 x 1 whose B is 1, so that D is alpha A + beta C + bias.
class TinyProduct {
 public:
  TinyProduct(const DeviceInfo& info, const std::string& fields)
      : device_(open_device(info)),
        problem_(gemm::parse_problem("sgemm,NN,2,1,1,1" + fields)),
        gemm_(gemm::Library({.device = to_string(info.id)}).prepare(problem_)) {}

  Pair of(Pair a, Pair c, Pair bias, std::optional<gemm::Scalar> alpha = {}, std::optional<gemm::Scalar> beta = {}) {
    const DeviceBuffer d = device_->allocate(sizeof(Pair));
    const DeviceBuffer workspace = device_->allocate(gemm_.workspace_bytes());
    gemm_.launch({{place(a), place({1, 1}), place(c), d.get(), problem_.bias ? place(bias) : nullptr},
                  alpha,
                  beta,
                  workspace.get(),
                  as_gpu(*device_) ? as_gpu(*device_)->stream() : nullptr});
    Pair result{};
    device_->download(result.data(), d.get(), sizeof result);
    return result;
  }

  gemm::Scalar on_device(float value) { return gemm::Scalar::on_device(place({value, 0})); }

 private:
  const void* place(Pair values) { return buffers_.emplace_back(device_->allocate_copy<float>(values)).get(); }

  std::unique_ptr<Device> device_;
  gemm::Problem problem_;
  gemm::Gemm gemm_;
  std::vector<DeviceBuffer> buffers_;
};

constexpr Pair two_nans = {NAN, NAN};

}  // namespace

TEST_CASE("the bias and beta C come before the activation") {
  const DeviceInfo info = GENERATE(from_range(list_devices()));
  const auto activated = [&](const std::string& activation) {  // of 1 and -2
    return TinyProduct(info, ",alpha=2,beta=3,bias=true,activation=" + activation).of({4, 1}, {-1, 2}, {-4, -10});
  };
  CHECK(activated("none") == Pair{1, -2});
  CHECK(activated("relu") == Pair{1, 0});
  CHECK_THAT(activated("gelu")[0], Catch::Matchers::WithinRel(0.84119199F, 1e-6F));
  CHECK_THAT(activated("gelu")[1], Catch::Matchers::WithinRel(-0.04540231F, 2e-6F));
  CHECK_THAT(activated("silu")[0], Catch::Matchers::WithinRel(0.73105858F, 1e-6F));
  CHECK_THAT(activated("silu")[1], Catch::Matchers::WithinRel(-0.23840584F, 1e-6F));
}

TEST_CASE("activations keep NaNs and huge values") {
  const DeviceInfo info = GENERATE(from_range(list_devices()));
  TinyProduct product(info, std::string(",activation=") + GENERATE("relu", "gelu", "silu"));
  CHECK(product.of({3e38F, -3e38F}, {}, {}) == Pair{3e38F, 0});
  CHECK(product.of({INFINITY, 0}, {}, {}) == Pair{INFINITY, 0});
  CHECK(std::isnan(product.of(two_nans, {}, {})[0]));
}

TEST_CASE("a call's scalars take the place of the problem's, and a 0 hides a NaN") {
  const DeviceInfo info = GENERATE(from_range(list_devices()));
  const bool is_on_device = GENERATE(false, true);
  TinyProduct product(info, std::string(",alpha=2,beta=3,bias=true") + (is_on_device ? ",scalars=device" : ""));
  const auto scalar = [&](float value) { return is_on_device ? product.on_device(value) : gemm::Scalar(value); };
  const Pair a = {1, 2};
  const Pair c = {10, 20};
  const Pair bias = {100, 200};
  CHECK(product.of(a, c, bias, scalar(5), scalar(-1)) == Pair{95, 190});
  CHECK(product.of(a, c, bias, scalar(5)) == Pair{135, 270});
  CHECK(product.of(a, c, bias) == Pair{132, 264});
  CHECK(product.of(a, two_nans, bias, scalar(5), scalar(0)) == Pair{105, 210});
  CHECK(product.of(two_nans, c, bias, scalar(0), scalar(2)) == Pair{120, 240});
  CHECK(product.of(two_nans, two_nans, bias, scalar(0), scalar(0)) == bias);
}

TEST_CASE("a call that the problem rules out is refused") {
  const DeviceInfo cpu = find_device(DeviceId());
  TinyProduct plain(cpu, "");
  CHECK(plain.of({1, 2}, two_nans, {}, 3, 0) == Pair{3, 6});
  CHECK_THROWS_WITH(plain.of({}, {}, {}, 1, 1), contains("prepare it with beta 1"));
  CHECK_THROWS_WITH(plain.of({}, {}, {}, plain.on_device(1)), contains("device_scalars"));
  CHECK_THROWS_WITH(TinyProduct(cpu, ",alpha=0").of({}, {}, {}, 1), contains("prepare it with alpha 1"));
  CHECK_THROWS_WITH(TinyProduct(cpu, ",scalars=device").of({}, {}, {}, gemm::Scalar::on_device(nullptr)),
                    contains("alpha is null"));

  const gemm::Library library({.device = "cpu"});
  alignas(16) std::array<float, 64> m{};
  std::vector<float> workspace(1 << 16);
  const auto run = [&](const char* text, const float* bias) {
    library.prepare(gemm::parse_problem(text)).run({m.data(), m.data(), nullptr, &m[16], bias}, workspace.data());
  };
  CHECK_NOTHROW(run("sgemm,NN,4,4,1,4,bias=true", &m[33]));
  CHECK_THROWS_WITH(run("sgemm,NN,4,4,1,4,bias=true", &m[13]), contains("D overlaps the bias"));
  CHECK_THROWS_WITH(run("sgemm,NN,4,4,1,4,bias=true", nullptr), contains("the bias is null"));
  CHECK_THROWS_WITH(run("sgemm,NN,4,4,1,4", &m[33]), contains("the problem has none"));
  CHECK_THROWS_WITH(run("sgemm,NN,4,4,1,4,out_type=f16", nullptr), contains("cannot have the out_type f16"));
  CHECK_THROWS_WITH(library.select({.type = static_cast<gemm::Type>(99)}), contains("no type 99"));
}

TEST_CASE("the C API takes an epilogue and a call's scalars, in structs of any version") {
  const gpuperf_gemm_options options{.device = "cpu"};
  gpuperf_gemm_library* library = nullptr;
  REQUIRE(gpuperf_gemm_open(&options, &library) == GPUPERF_OK);
  const char* text = "hpa_bf16gemm,NN,2,1,1,1,out_type=f32,bias=true,activation=relu";
  struct {
    gpuperf_gemm_request known;
    std::int64_t from_a_later_version;
  } longer{{.struct_bytes = sizeof longer}};
  gpuperf_gemm_request& request = longer.known;
  CHECK(gpuperf_gemm_parse(text, &request.problem) == GPUPERF_BAD_INPUT);
  REQUIRE(gpuperf_gemm_request_parse(text, &request) == GPUPERF_OK);
  CHECK((request.out_type == GPUPERF_F32 && request.activation == GPUPERF_RELU));
  gpuperf_gemm* gemm = nullptr;
  REQUIRE(gpuperf_gemm_request_prepare(library, &request, &gemm) == GPUPERF_OK);
  std::array<gpuperf_gemm_choice, 2> choices{};
  REQUIRE(gpuperf_gemm_request_select(library, &request, choices.data()) == GPUPERF_OK);
  REQUIRE(gpuperf_gemm_chosen(gemm, &choices[1]) == GPUPERF_OK);
  CHECK(std::string(choices[0].kernel) == choices[1].kernel);

  alignas(16) const std::array<std::uint16_t, 2> a = {0x3F80, 0xC000};  // 1 and -2
  alignas(16) Pair d{};
  const Pair bias = {0x1p-20F, 1};
  const double alpha = 3;
  std::vector<char> workspace(gpuperf_gemm_workspace_bytes(gemm));
  gpuperf_gemm_call call{.struct_bytes = offsetof(gpuperf_gemm_call, stream),
                         .a = a.data(),
                         .b = a.data(),
                         .d = d.data(),
                         .bias = bias.data(),
                         .alpha = {.on_host = &alpha},
                         .workspace = workspace.data()};
  CHECK(gpuperf_gemm_launch(gemm, &call) == GPUPERF_OK);
  CHECK(d == Pair{3 + 0x1p-20F, 0});
  call.struct_bytes = 0;
  CHECK(gpuperf_gemm_launch(gemm, &call) == GPUPERF_BAD_INPUT);
  gpuperf_gemm_destroy(gemm);

  longer.from_a_later_version = 1;
  CHECK(gpuperf_gemm_request_prepare(library, &request, &gemm) == GPUPERF_BAD_INPUT);
  request.struct_bytes = offsetof(gpuperf_gemm_request, bias) - sizeof request.out_type;
  CHECK(gpuperf_gemm_request_parse(text, &request) == GPUPERF_BAD_INPUT);
  gpuperf_gemm_close(library);
}

TEST_CASE("the C API takes a conjugate transpose and a complex scalar") {
  const gpuperf_gemm_options options{.device = "cpu"};
  gpuperf_gemm_library* library = nullptr;
  REQUIRE(gpuperf_gemm_open(&options, &library) == GPUPERF_OK);
  const gpuperf_gemm_problem problem =
      gpuperf_gemm_packed(GPUPERF_CGEMM, GPUPERF_CONJUGATE_TRANSPOSED, GPUPERF_AS_STORED, 1, 1, 1, 1);
  gpuperf_gemm* gemm = nullptr;
  REQUIRE(gpuperf_gemm_prepare(library, &problem, nullptr, &gemm) == GPUPERF_OK);
  alignas(16) const Pair a = {1, 2};
  alignas(16) const Pair b = {3, 4};
  alignas(16) Pair d{};
  const std::array<double, 2> alpha = {0, 1};
  std::vector<char> workspace(gpuperf_gemm_workspace_bytes(gemm));
  const gpuperf_gemm_call call{.struct_bytes = sizeof call,
                               .a = a.data(),
                               .b = b.data(),
                               .d = d.data(),
                               .alpha = {.on_host = alpha.data()},
                               .workspace = workspace.data()};
  CHECK(gpuperf_gemm_launch(gemm, &call) == GPUPERF_OK);
  CHECK(d == Pair{2, 11});  // i (1 - 2i) (3 + 4i)
  gpuperf_gemm_destroy(gemm);
  gpuperf_gemm_close(library);
}

TEST_CASE("a log of misses of version 1 keeps its rows, and takes a problem with an epilogue") {
  const ScratchDir folder;
  const std::string log = folder.write("misses.csv", read_text(source_dir() / "golden/formats/misses-1.csv"));
  gemm::Library({.device = "cpu", .miss_log = log})
      .select(gemm::parse_problem("hgemm,TN,8,8,1,8,out_type=f32,bias=true,activation=gelu,scalars=device"));
  CHECK(read_text(log) == read_text(source_dir() / "golden/formats/misses-2.csv"));
}

}  // namespace gpuperf::test
