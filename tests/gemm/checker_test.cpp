// Plants faults in a correct kernel and sees the checker catch them: on the CPU, and on a GPU if there is one.

#include <cstring>
#include <functional>

#include "gemm/element.hpp"
#include "gemm/problem_fields.hpp"
#include "gemm/problem_text.hpp"
#include "gemm/random_problems.hpp"
#include "gemm/tune/referee.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

/// Gives planted faults a real kernel to call, and the device's memory to damage.
class Planter {
 public:
  Planter(const DeviceInfo& device, std::string_view text) : referee_(device), problem(gemm::parse_problem(text)) {}

  using Fault = std::function<void(const gemm::Operands&)>;

  std::string failure_of(const Fault& fault, gemm::DataKind kind = gemm::DataKind::whole_numbers) {
    class Planted final : public gemm::Runnable {
     public:
      explicit Planted(const Fault& body) : body_(body) {}
      std::size_t workspace_bytes() const override { return 0; }
      void run(const gemm::Operands& operands, void* /*workspace*/, driver::Stream /*stream*/) const override {
        body_(operands);
      }

     private:
      const Fault& body_;
    };
    return gemm::Checker(referee_.testbed(), problem, kind).check(Planted(fault)).failure;
  }

  void compute(const gemm::Problem& altered, const gemm::Operands& operands) {
    const auto kernel = referee_.prepare(gemm::candidates(altered, referee_.info(), gemm::Math::ieee).front(), altered);
    const DeviceBuffer workspace = device().allocate(kernel->workspace_bytes());
    kernel->run(operands, workspace.get(), referee_.testbed().stream);
    device().synchronize();
  }

  void edit(const void* first, std::int64_t offset, std::int64_t count,
            const std::function<void(std::span<float>)>& change) {
    std::vector<float> values(count);
    auto* address = const_cast<float*>(static_cast<const float*>(first)) + offset;
    device().download(values.data(), address, count * sizeof(float));
    change(values);
    device().upload(address, values.data(), count * sizeof(float));
  }

 private:
  Device& device() { return referee_.testbed().device; }
  gemm::Referee referee_;

 public:
  const gemm::Problem problem;
};

}  // namespace

TEST_CASE("the checker catches planted faults") {
  const DeviceInfo device = GENERATE(from_range(list_devices()));
  INFO(device.name);
  Planter planter(device, "sgemm,NN,133,70,2,4100,ldd=140");
  const gemm::Problem& problem = planter.problem;
  const auto right = [&](const gemm::Operands& operands) { planter.compute(problem, operands); };
  const auto altered = [&](std::int64_t gemm::Problem::*size, std::int64_t by) {
    gemm::Problem smaller = problem;
    smaller.*size -= by;
    return planter.failure_of([&](const gemm::Operands& operands) { planter.compute(smaller, operands); });
  };
  const auto damaged_at = [&](std::int64_t offset, std::int64_t count,
                              const std::function<void(std::span<float>)>& change) {
    return planter.failure_of([&](const gemm::Operands& operands) {
      right(operands);
      planter.edit(operands.d, offset, count, change);
    });
  };

  SECTION("but passes the kernel without them") {
    for (const auto kind : {gemm::DataKind::whole_numbers, gemm::DataKind::signed_random, gemm::DataKind::hostile}) {
      CHECK_THAT(planter.failure_of(right, kind), Catch::Matchers::Equals(""));
    }
  }
  SECTION("a wrong edge tile") {
    CHECK_THAT(
        damaged_at(problem.d.stride + 69 * problem.d.ld + 128, 5, [](auto values) { std::ranges::reverse(values); }),
        contains("the last at row 132, column 69"));
  }
  SECTION("a tile in the wrong place") {
    CHECK_THAT(damaged_at(0, 128, [](auto values) { std::ranges::rotate(values, values.begin() + 64); }),
               contains("are wrong"));
  }
  SECTION("a dropped step of k") { CHECK_THAT(altered(&gemm::Problem::k, 1), contains("are wrong")); }
  SECTION("an output left untouched") {
    CHECK_THAT(altered(&gemm::Problem::m, 1), contains("140 of 18620 elements"));
    CHECK_THAT(altered(&gemm::Problem::batch, 1), contains("9310 of 18620 elements"));
  }
  SECTION("a write before D, between its columns or after it") {
    for (const std::int64_t offset : {std::int64_t{-1}, std::int64_t{133}, 2 * problem.d.stride + 1000}) {
      CHECK_THAT(damaged_at(offset, 1, [](auto values) { values[0] = 0; }), contains("outside D"));
    }
  }
  SECTION("reading C though beta is 0") {
    gemm::Problem reading = problem;
    reading.beta = 1e-30;
    CHECK_THAT(planter.failure_of([&](gemm::Operands operands) {
      operands.c = operands.d;
      planter.compute(reading, operands);
    }),
               contains("are wrong"));
  }
  SECTION("inputs rounded to f16, which at this k stay within the classical bound") {
    const auto rounding = [&](const gemm::Operands& operands) {
      planter.edit(operands.a, 0, 2 * problem.a.stride, [](auto values) {
        for (float& value : values) value = gemm::widened(gemm::rounded<gemm::Half>(value));
      });
      right(operands);
    };
    CHECK_THAT(planter.failure_of(rounding, gemm::DataKind::signed_random), contains("RMS error"));
  }
  SECTION("tiny inputs flushed to zero") {
    const auto flushing = [&](const gemm::Operands& operands) {
      planter.edit(operands.a, 0, 2 * problem.a.stride, [](auto values) {
        std::ranges::replace_if(
            values, [](float value) { return std::abs(value) < 0x1p-126F; }, 0);
      });
      right(operands);
    };
    CHECK_THAT(planter.failure_of(flushing, gemm::DataKind::hostile), contains("are wrong"));
  }
}

TEST_CASE("the checker and the CPU family agree on every kind of layout") {
  gemm::Referee referee(find_device(DeviceId{}));
  RandomProblems problems(3, 100);
  for (int i = 0; i < 60; ++i) {
    const gemm::Problem problem = problems.next();
    for (const auto kind :
         {gemm::DataKind::whole_numbers, gemm::DataKind::signed_random, gemm::DataKind::positive_random}) {
      INFO(gemm::to_string(problem) << " on " << gemm::name_of(kind) << " data");
      gemm::Checker checker(referee.testbed(), problem, kind);
      const gemm::Kernel kernel = gemm::candidates(problem, referee.info(), gemm::Math::automatic).front();
      CHECK_THAT(checker.check(*referee.prepare(kernel, checker.problem())).failure, Catch::Matchers::Equals(""));
    }
  }
}

}  // namespace gpuperf::test
