// cgemm and zgemm on the CPU: against std::complex, and against the checker.

#include <complex>

#include "gemm/layer/cublas_call.hpp"
#include "gemm/problem/fields.hpp"
#include "gemm/problem/text.hpp"
#include "gemm/random_problems.hpp"
#include "gemm/tune/referee.hpp"
#include "gpuperf/gemm.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {
namespace {

using Complexes = std::vector<std::complex<float>>;

/// Their products and sums are exact.
Complexes small_whole_numbers(std::int64_t count, std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto part = [&] { return static_cast<float>(random() % 7) - 3; };
  Complexes values(count);
  std::ranges::generate(values, [&] { return std::complex{part(), part()}; });
  return values;
}

std::complex<float> element_of(const Complexes& matrix, char operation, gemm::Layout layout, std::int64_t row,
                               std::int64_t column) {
  if (operation == 'N') return matrix[row + column * layout.ld];
  const std::complex<float> transposed = matrix[column + row * layout.ld];
  return operation == 'C' ? std::conj(transposed) : transposed;
}

class WithRealScalars final : public gemm::Runnable {
 public:
  explicit WithRealScalars(const gemm::Runnable& inner) : inner_(inner) {}
  std::size_t workspace_bytes() const override { return inner_.workspace_bytes(); }
  void run(const gemm::Call& given) const override {
    gemm::Call call = given;
    call.alpha.value().imaginary = 0;
    inner_.run(call);
  }

 private:
  const gemm::Runnable& inner_;
};

}  // namespace

TEST_CASE("cgemm agrees with std::complex for every transpose, with complex scalars, in place and in panels") {
  const char operation_a = GENERATE('N', 'T', 'C');
  const char operation_b = GENERATE('N', 'T', 'C');
  const bool is_cut = operation_a != 'T' && operation_b == 'C';
  const gemm::Problem p = gemm::parse_problem(
      fmt::format("cgemm,{}{},{},beta=1", operation_a, operation_b, is_cut ? "150,3,1,300" : "9,7,1,5"));
  const Complexes a = small_whole_numbers(p.m * p.k, 1);
  const Complexes b = small_whole_numbers(p.k * p.n, 2);
  Complexes d = small_whole_numbers(p.m * p.n, 3);
  Complexes expected = d;
  for (std::int64_t i = 0; i < p.m * p.n; ++i) {
    std::complex<float> sum;
    for (std::int64_t k = 0; k < p.k; ++k)
      sum += element_of(a, operation_a, p.a, i % p.m, k) * element_of(b, operation_b, p.b, k, i / p.m);
    expected[i] = std::complex{0.0F, 2.0F} * sum + std::complex{-1.0F, 0.5F} * d[i];
  }
  constexpr std::size_t limit_bytes = 400 << 10;
  const gemm::Gemm product = gemm::Library({.device = "cpu"}).prepare(p, {limit_bytes});
  REQUIRE(product.workspace_bytes() <= limit_bytes);
  std::vector<std::byte> workspace(product.workspace_bytes() + 1);
  product.launch({.operands = {a.data(), b.data(), d.data(), d.data()},
                  .alpha = gemm::Scalar(0, 2),
                  .beta = gemm::Scalar(-1, 0.5),
                  .workspace = &workspace[1]});
  CHECK((d == expected));
}

TEST_CASE("a complex scalar of 0 hides a NaN, and a real one keeps the parts apart") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const gemm::Gemm product = gemm::Library({.device = "cpu"}).prepare(gemm::parse_problem("cgemm,NN,1,1,1,1,beta=1"));
  std::vector<std::byte> workspace(product.workspace_bytes());
  const Complexes nan = {{std::nanf(""), 0}};
  const Complexes c = {{infinity, 3}};
  Complexes d(1);
  product.launch({{nan.data(), nan.data(), c.data(), d.data()}, gemm::Scalar(0, 0), 2.0, workspace.data()});
  CHECK(d[0] == std::complex{infinity, 6.0F});
}

TEST_CASE("the checker and the CPU family agree on every kind of complex layout") {
  gemm::Referee referee(find_device(DeviceId{}));
  RandomProblems problems(4, 60);
  for (int i = 0; i < 40; ++i) {
    const gemm::Problem problem = problems.next_complex();
    const gemm::Kernel kernel = gemm::candidates(problem, referee.info(), gemm::Math::automatic).front();
    for (const auto kind : {gemm::DataKind::whole_numbers, gemm::DataKind::signed_random}) {
      INFO(gemm::to_string(problem) << " on " << gemm::name_of(kind) << " data");
      gemm::Checker checker(referee.testbed(), problem, kind);
      CHECK_THAT(checker.check(*referee.prepare(kernel, checker.problem())).failure, Catch::Matchers::Equals(""));
    }
  }
}

TEST_CASE("the checks catch a missing conjugate, and a scalar's missing imaginary part") {
  gemm::Referee referee(find_device(DeviceId{}));
  const gemm::Problem problem = gemm::parse_problem("cgemm,CC,20,12,1,30");
  const gemm::Kernel kernel = gemm::candidates(problem, referee.info(), gemm::Math::automatic).front();
  const auto right = referee.prepare(kernel, problem);
  const auto wrong =
      referee.prepare(kernel, gemm::parse_problem(GENERATE("cgemm,TC,20,12,1,30", "cgemm,CT,20,12,1,30")));
  gemm::Checker checker(referee.testbed(), problem, gemm::DataKind::whole_numbers);
  CHECK(checker.check(*right).passed());
  CHECK_FALSE(checker.check(*wrong).passed());
  CHECK_FALSE(checker.check(WithRealScalars(*right)).passed());
  const gemm::TimedOperands timed(referee.testbed(), problem, 1, 1, gemm::TimedData("gelu"));
  CHECK(timed.check(*right).passed());
  CHECK_FALSE(timed.check(*wrong).passed());
}

TEST_CASE("what a complex problem cannot have is refused, with the remedy") {
  CHECK(gemm::to_string(gemm::parse_problem("zgemm,CN,4,5,1,6")) == "zgemm,CN,4,5,1,6");
  CHECK(gemm::parse_problem("sgemm,CN,4,5,1,6") == gemm::parse_problem("sgemm,TN,4,5,1,6"));
  CHECK_THROWS_WITH(gemm::parse_problem("cgemm,NN,4,5,1,6,bias=true"), contains("cgemm has no bias"));
  CHECK_THROWS_WITH(gemm::parse_problem("cgemm,NN,1073741824,1,1,1"), contains("go up to 1073741823"));
  const gemm::Library library({.device = "cpu"});
  CHECK_THROWS_WITH(library.prepare(gemm::parse_problem("zgemm,NN,500,500,1,500"), {.workspace_bytes = 0}),
                    contains("even in panels; raise it"));
  const gemm::Gemm real = library.prepare(gemm::parse_problem("sgemm,NN,1,1,1,1"));
  CHECK_THROWS_WITH(real.launch({.alpha = gemm::Scalar(1, 1)}), contains("alpha has an imaginary part"));
}

TEST_CASE("a complex call to cuBLAS keeps its conjugate and its scalars, unless it allows TF32") {
  namespace cublas = gemm::layer::cublas;
  const std::complex<float> alpha{0, 2};
  const std::complex<float> beta;
  const gemm::layer::CublasMatrix matrix{.type = cublas::complex_f32, .ld = 8};
  gemm::layer::CublasCall call{.operation_a = 2,
                               .m = 8,
                               .n = 8,
                               .k = 8,
                               .alpha = &alpha,
                               .a = matrix,
                               .b = matrix,
                               .beta = &beta,
                               .c = matrix,
                               .d = matrix,
                               .compute_type = cublas::compute_32f};
  const auto request = std::get<gemm::layer::Request>(translate(call, {}));
  CHECK(gemm::to_string(request.problem) == "cgemm,CN,8,8,1,8");
  CHECK(request.call.alpha.value().imaginary == 2);
  call.math_mode = cublas::tf32_math;
  CHECK(std::get<gemm::layer::Route>(translate(call, {})) == gemm::layer::Route::unknown_type);
}

}  // namespace gpuperf::test
