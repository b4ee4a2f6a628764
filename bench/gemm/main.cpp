// The figures of docs/performance.md: our GEMM kernels beside the vendor's. Run it from the project's root.
//
//   bench_gemm [SECTION...]    shapes, fresh, search, variants, ieee, data, mma, llm, epilogue or tf32; by default all

#include <fmt/format.h>
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/drop.hpp>
#include <range/v3/view/stride.hpp>

#include <algorithm>
#include <functional>
#include <random>

#include "bench/bench_main.hpp"
#include "gemm/import/workload.hpp"
#include "gemm/problem/fields.hpp"
#include "sections.hpp"

namespace gpuperf::gemm::bench {
namespace {

template <class Value>
std::vector<Value> every(std::size_t step, const std::vector<Value>& values) {
  return values | ranges::views::drop(step / 2) | ranges::views::stride(step) | ranges::to_vector;
}

Problems changed(Problems problems, const std::function<void(Problem&)>& change) {
  std::ranges::for_each(problems, change);
  return problems;
}

Problems of_type(Type type, Problems problems) {
  std::erase_if(problems, [&](const Problem& problem) { return problem.type != type; });
  return problems;
}

Problems preset_problems(std::string_view name) {
  Problems problems;
  for (const WorkloadEntry& entry : workload_from_preset(name).entries) problems.push_back(entry.problem);
  return problems;
}

/// About a seventh more, and as well aligned.
std::int64_t enlarged(std::int64_t size) { return size + size / 56 * 8; }

/// 80 of each type from the navi23 sizes, spread over their FLOPs as the baseline's are. Their m and k are then
/// enlarged, which takes them away from the baseline's and from the built-in library's.
Problems fresh_shapes() {
  constexpr std::size_t per_type = 80;
  Problems pool = preset_problems("navi23");
  std::erase_if(pool, [](const Problem& problem) { return problem.batching != Batching::strided; });
  std::ranges::stable_sort(pool, {}, flop_count);
  std::mt19937 random(2);
  Problems drawn;
  for (const Type type : {Type::hgemm, Type::hpa_hgemm, Type::sgemm}) {
    const Problems sorted = of_type(type, pool);
    for (std::size_t i = 0; i < per_type; ++i)
      drawn.push_back(sorted[i * sorted.size() / per_type + random() % (sorted.size() / per_type)]);
  }
  return changed(drawn, [](Problem& problem) {
    problem = packed({.type = problem.type,
                      .transpose_a = problem.transpose_a,
                      .transpose_b = problem.transpose_b,
                      .m = enlarged(problem.m),
                      .n = problem.n,
                      .batch = problem.batch,
                      .k = enlarged(problem.k)});
  });
}

void shapes_section() {
  const Measurements tuned = tune("shapes", baseline_shapes());
  report_classes(tuned);
  report_against_baseline(tuned);
  report_errors(tuned);
  const Measurements by_pointers =
      tune("pointers",
           changed(every(4, baseline_shapes()), [](Problem& problem) { problem.batching = Batching::pointers; }));
  report_classes(by_pointers);
  report_pairs("Pointer batches against strided ones", by_pointers, every(4, tuned));
}

void search_section() {
  const Problems problems = every(8, baseline_shapes());
  const Measurements searched = tune("searched", problems);
  report_pairs("The search's winners against those of timing every candidate", searched,
               tune("exhaustive", problems, {.space = Space::all}));
}

Problems f32_sample() { return every(2, of_type(Type::sgemm, baseline_shapes())); }

void variants_section() {
  const auto as_update = [](Problem& problem) {
    problem.beta = 1;
    problem.in_place = true;
  };
  const Problems f16 = every(8, of_type(Type::hpa_hgemm, baseline_shapes()));
  const Problems f64 = changed(f32_sample(), [](Problem& problem) { problem.type = Type::dgemm; });
  report_classes(tune("f64", f64));
  report_classes(tune("f64-beta", changed(every(2, f64), as_update)));
  report_classes(tune("bf16", changed(f16, [](Problem& problem) { problem.type = Type::hpa_bf16gemm; })));
  report_classes(tune("beta", changed(every(8, baseline_shapes()), as_update)));
}

void data_section() {
  report_kinds_of_data({parse_problem("sgemm,TN,4096,4096,1,4096"), parse_problem("sgemm,NT,4096,4096,1,4096"),
                        parse_problem("sgemm,NN,3000,5000,1,2000"), parse_problem("sgemm,NN,1024,1024,1,1024")});
}

void mma_section() {
  constexpr double least_flops = 1e10;  // about 200 us in cuBLAS
  Problems large = of_type(Type::sgemm, baseline_shapes());
  std::erase_if(large, [](const Problem& problem) { return flop_count(problem) < least_flops; });
  report_mma_family(large);
}

void run_sections(const std::vector<std::string>& wanted) {
  const std::vector<std::pair<std::string_view, void (*)()>> sections = {
      {"shapes", shapes_section},
      {"fresh", [] { report_classes(tune("fresh", fresh_shapes())); }},
      {"search", search_section},
      {"variants", variants_section},
      {"ieee", [] { report_classes(tune("ieee", f32_sample(), {.math = Math::ieee})); }},
      {"data", data_section},
      {"mma", mma_section},
      {"llm", [] { report_classes(tune("llm", preset_problems("llm"))); }},
      {"epilogue", report_epilogue_cost},
      {"tf32", report_tf32_step},
  };
  if (find_device(std::nullopt).id.backend == Backend::cpu) return fmt::print("SKIPPED: needs a GPU\n");
  for (const auto& [name, run] : sections) {
    if (wanted.empty() || std::ranges::count(wanted, name) > 0) run();
  }
}

}  // namespace
}  // namespace gpuperf::gemm::bench

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return gpuperf::bench::bench_main(argc, argv, gpuperf::gemm::bench::run_sections);
}
