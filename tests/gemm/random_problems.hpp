#pragma once

#include <map>
#include <random>

#include "base/integers.hpp"
#include "base/text.hpp"
#include "gemm/families/kernel.hpp"
#include "gemm/problem/rules.hpp"

namespace gpuperf::test {

/// Seeded problems with awkward sizes and every kind of layout and epilogue.
class RandomProblems {
 public:
  /// `scale` is about the largest m and n.
  RandomProblems(std::uint32_t seed, std::int64_t scale) : random_(seed), scale_(scale) {}

  gemm::Problem next() {
    gemm::Problem problem{.type = static_cast<gemm::Type>(pick({0, 0, 0, 1, 2, 3, 3, 4, 5, 5})),
                          .transpose_a = one_in(2),
                          .transpose_b = one_in(2)};
    const std::int64_t multiple = pick({1, 2, 8, 8});
    const auto size = [&](std::int64_t most) {
      return round_up(between(1, std::max<std::int64_t>(most, 1)), multiple);
    };
    const std::int64_t most_k = pick({40, 300, scale_, 4 * scale_});
    const std::int64_t most_side = most_k > scale_ ? scale_ / 4 : scale_;
    problem.m = size(pick({8, most_side / 8, most_side, most_side}));
    problem.n = size(pick({8, most_side / 8, most_side, most_side}));
    problem.k = size(most_k);
    problem.batch = one_in(2) ? 1 : between(2, problem.m * problem.n * problem.k < scale_ * scale_ ? scale_ / 4 : 3);
    problem.batching = one_in(3) ? gemm::Batching::pointers : gemm::Batching::strided;
    problem.alpha = one_in(3) ? -0.75 : 1;
    problem.beta = one_in(3) ? 1.5 : 0;
    problem.in_place = one_in(3);
    if (one_in(6)) problem.alignment_bytes = gemm::input_bytes(problem);
    const auto layout = [&](gemm::Extent extent) {
      const std::int64_t ld = extent.rows + pick({0, 0, multiple, round_up(extent.rows, 8) - extent.rows});
      return gemm::Layout{ld, ld * extent.columns + pick({0, 0, 5 * multiple})};
    };
    problem.a = layout(gemm::extent_of_a(problem));
    problem.b = layout(gemm::extent_of_b(problem));
    problem.d = layout(gemm::extent_of_d(problem));
    problem.c = problem.in_place ? problem.d : layout(gemm::extent_of_d(problem));
    if (one_in(8)) problem.b.stride = 0;
    if (one_in(4)) problem.out_type = gemm::accumulator_type(problem);
    problem.bias = one_in(3);
    problem.activation = static_cast<gemm::Activation>(pick({0, 0, 0, 1, 2, 3}));
    problem.device_scalars = one_in(6);
    gemm::validate(problem);
    return gemm::normalized(problem);
  }

  gemm::Problem next_complex() {
    gemm::Problem problem = next();
    problem.type = one_in(3) ? gemm::Type::zgemm : gemm::Type::cgemm;
    problem.conjugate_a = problem.transpose_a && one_in(2);
    problem.conjugate_b = problem.transpose_b && one_in(2);
    problem.alignment_bytes = std::max(problem.alignment_bytes, gemm::input_bytes(problem));
    problem.out_type.reset();
    problem.bias = false;
    problem.activation = gemm::Activation::none;
    gemm::validate(problem);
    return problem;
  }

 private:
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random_() % (most - least + 1));
  }
  std::int64_t pick(std::initializer_list<std::int64_t> values) { return values.begin()[random_() % values.size()]; }
  bool one_in(int count) { return between(1, count) == 1; }

  std::mt19937 random_;
  std::int64_t scale_;
};

struct KernelCase {
  gemm::Problem problem;
  gemm::Kernel kernel;
};

/// For each of `count` random problems, the candidate of `Family` whose parameters have been tried least so far.
template <class Family>
std::vector<KernelCase> varied_cases(const DeviceInfo& device, std::size_t count, RandomProblems problems = {1, 2000}) {
  std::map<std::string, int> uses;
  const auto traits = [](const KernelCase& each) {
    std::vector<std::string> words;
    const std::string name = gemm::name_of(each.kernel);
    for (const std::string_view word : split(name, '_'))
      words.push_back(std::to_string(static_cast<int>(traits_of(each.problem.type).mma)) + std::string(word));
    return words;
  };
  const auto novelty = [&](const KernelCase& each) {
    double sum = 0;
    for (const std::string& trait : traits(each)) sum += 1.0 / (1 + uses[trait] * uses[trait]);
    return sum;
  };
  std::vector<KernelCase> cases;
  for (std::size_t tries = 0; cases.size() < count && tries < 20 * count; ++tries) {
    const gemm::Problem problem = problems.next();
    std::vector<KernelCase> options;
    for (const gemm::Kernel& kernel : gemm::candidates(problem, device, gemm::Math::automatic)) {
      if (std::holds_alternative<Family>(kernel)) options.push_back({problem, kernel});
    }
    if (options.empty()) continue;
    options = {*std::ranges::max_element(options, {}, novelty)};
    for (const gemm::Kernel& kernel : gemm::variations(options[0].kernel, problem, device))
      options.push_back({problem, kernel});
    cases.push_back(*std::ranges::max_element(options, {}, novelty));
    for (const std::string& trait : traits(cases.back())) ++uses[trait];
  }
  return cases;
}

}  // namespace gpuperf::test
