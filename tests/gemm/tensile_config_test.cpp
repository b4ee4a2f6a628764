#include <map>
#include <set>

#include "base/preset.hpp"
#include "workload_helpers.hpp"

namespace gpuperf::test {
namespace {

const std::string sgemm_nn = "DataType: s, TransposeB: False, Batched: True";

/// The sizes are on line 9.
std::string tensile_config(const std::string& type, const std::string& sizes, const std::string& forks = "") {
  return "# A config\nGlobalParameters:\n  {DataInitTypeAlpha: 1, DataInitTypeBeta: 0, SleepPercent: 5}\n"
         "BenchmarkProblems:\n  -\n    - {OperationType: GEMM, " +
         type + "}\n    - ForkParameters: [" + forks +
         "]\n"
         "      BenchmarkFinalParameters:\n        - ProblemSizes: [" +
         sizes + "]\n";
}

std::string with_replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from)) != std::string::npos;) text.replace(at, from.size(), to);
  return text;
}

}  // namespace

TEST_CASE("every form of a Tensile size is read") {
  const auto sizes = [](const std::string& text) { return workload_of(tensile_config(sgemm_nn, text)); };
  check_problems(sizes("Exact: [4, 5, 6, 7, 10, 11, 0, 13]"), {"sgemm,NN,4,5,6,7,ldd=10,ldc=11,lda=4,ldb=13"});
  check_problems(sizes("Exact: {sizes: [4, 5, 6, 7], stridesA: [-1, 9, 0], stridesC: [1, 8]}"),
                 {"sgemm,NN,4,5,6,7,lda=9,stride_a=0,ldc=8,ldd=4"});
  check_problems(sizes("Range: [[64, 64, 64, 700], 0, [1]]"),
                 {"sgemm,NN,64,64,1,64", "sgemm,NN,128,128,1,128", "sgemm,NN,256,256,1,256", "sgemm,NN,448,448,1,448"});
  check_problems(
      sizes("Exact: [0, 1, 1, 1], Range: [[8, 16], [1, 2, 4], [1], [3]]"),
      {"sgemm,NN,8,1,1,3", "sgemm,NN,16,1,1,3", "sgemm,NN,8,3,1,3", "sgemm,NN,16,3,1,3", "sgemm,NN,0,1,1,1"});
  CHECK_THROWS_WITH(sizes("Exact: [4, 5, 6]"), contains(":9: Exact must be [M, N, batch, K]"));
  CHECK_THROWS_WITH(sizes("Range: [[1, 0, 9], 0, [1], 0]"), contains("never advances"));
  CHECK_THROWS_WITH(sizes("Range: [[8], [8], 1000, [8]]"), contains("for a size write [1000]"));
  CHECK_THROWS_WITH(sizes("Range: [[1, 1, 9999], [1, 1, 9999], [1], [1]]"), contains("more than 1000000 problems"));
}

TEST_CASE("a Tensile config's types, defaults and global settings shape its problems") {
  const std::string half =
      tensile_config("DataType: H, HighPrecisionAccumulate: 1, StridedBatched: False", "Exact: [1, 2, 3]");
  check_problems(workload_of(half), {"hpa_hgemm,NT,1,2,1,3,batching=pointers"});
  CHECK(remarks_of(workload_of({half, half, half})) == "ignored Tensile settings: SleepPercent\n");
  const auto in_place = [](const std::string& type) {
    return workload_of(with_replaced(tensile_config(type, "Exact: [1, 2, 3]"),
                                     "DataInitTypeAlpha: 1, DataInitTypeBeta: 0", "CEqualD: True"));
  };
  check_problems(in_place("DataType: d"), {"dgemm,NT,1,2,1,3,alpha=2,beta=2,in_place=1"});
  check_problems(in_place("DataType: h, UseBeta: False"), {"hgemm,NT,1,2,1,3,alpha=2,in_place=1"});
  CHECK_THROWS_WITH(in_place("DataType: h, DestDataType: b"),
                    contains(":6: left out: gpuperf has no type for f16 inputs with bf16 output"));
}

TEST_CASE("hipBLASLt's configs give TF32, wide outputs and each epilogue that they time") {
  const auto read = [](const std::string& type, const std::string& final_parameters = "") {
    return workload_of(
        "GlobalParameters: {DataInitTypeAlpha: 1, DataInitTypeBeta: 0}\nBenchmarkProblems:\n"
        "  - - {OperationType: GEMM, " +
        type +
        "}\n"
        "    - BenchmarkFinalParameters: [{ProblemSizes: [{Exact: [4, 3, 2]}]}, " +
        final_parameters + "]\n");
  };
  check_problems(read("DataType: S, F32XdlMathOp: X"), {"tf32gemm,NT,4,3,1,2"});
  check_problems(read("DataType: S, F32XdlMathOp: S, Activation: True"), {"sgemm,NT,4,3,1,2"});
  check_problems(read("DataType: b, DestDataType: s, ActivationType: relu"),
                 {"hpa_bf16gemm,NT,4,3,1,2,out_type=f32,activation=relu"});

  const std::string fused = "DataType: h, ComputeDataType: s, UseBias: 3, Activation: True";
  const auto listed =
      read(fused + ", ActivationType: hipblaslt_all, UseScaleAlphaVec: 1, SetConstStrideBias: [[2, -1]]",
           "{BiasTypeArgs: [s]}, {ActivationArgs: [[Enum: none], [Enum: Gelu], [Enum: tanh]]}");
  check_problems(listed, {"hpa_hgemm,NT,4,3,1,2,bias=1", "hpa_hgemm,NT,4,3,1,2,bias=1,activation=gelu"});
  for (const char* remark : {"the activation tanh", "a single alpha", "one bias for all", "of D's type"})
    CHECK_THAT(remarks_of(listed), contains(remark));
  CHECK(
      remarks_of(read(fused + ", SetConstStrideBias: [[2, 0]]", "{BiasTypeArgs: [h]}, {FactorDimArgs: [0]}")).empty());

  CHECK_THROWS_WITH(read(fused, "{FactorDimArgs: [1]}"), contains("a bias along N"));
  CHECK_THROWS_WITH(read("DataType: s, UseBias: 2"), contains("a bias along N"));
  CHECK_THROWS_WITH(read(fused + ", UseE: True, Gradient: True"), contains("lack UseE, Gradient"));
  CHECK_THROWS_WITH(read("DataType: h, DataTypeA: s, DataTypeB: s, DestDataType: s"), contains("converted to f16"));
}

TEST_CASE("the alternate layout takes its sizes from another file") {
  const std::string config =
      "ProblemType: {OperationType: GEMM, DataType: s, UseBeta: false}\nForkParameters:\n- DepthU: [8]\n";
  const std::string sizes = "- Exact: [1, 2, 3]\n";
  check_problems(workload_of(std::vector{sizes, config}), {"sgemm,NT,1,2,1,3,alpha=2"});
  CHECK_THROWS_WITH(workload_of(config), contains("also give the file that lists them"));
  CHECK_THROWS_WITH(workload_of(sizes), contains("also give the config"));
}

TEST_CASE("the two faults with which configs circulate are named") {
  const std::string config =
      with_replaced(tensile_config(sgemm_nn, "Exact: [1, 1, 1, 1]"), "- {OperationType: GEMM, " + sgemm_nn + "}",
                    "- # ProblemType\n      OperationType: GEMM\n      DataType: s");
  CHECK_THROWS_WITH(workload_of(with_replaced(config, "GlobalParameters:", "GlobalParameters")),
                    contains("input0:2: the colon after GlobalParameters is missing"));
  CHECK_THROWS_WITH(workload_of(with_replaced(config, "  ", " ")),
                    contains("input0:7: the indentation has been collapsed"));
  CHECK_THROWS_WITH(workload_of(with_replaced(with_replaced(config, "  ", " "), "\n ", "\n")),
                    contains("indentation has been collapsed"));
}

TEST_CASE("forks multiply out, and each rejection has its reason") {
  const auto space = [](const std::string& forks) {
    return expand_forks(workload_of(tensile_config(sgemm_nn, "Exact: [1, 1, 1, 1]", forks)).tensile_groups.at(0));
  };
  const gemm::ForkSpace mixed = space(
      "VectorWidth: [4], ExpandPointerSwap: [0, 1], PrefetchGlobalRead: [False], "
      "Groups: [[{ThreadTile: [2, 4]}, {ThreadTile: [8, 4], DepthU: 32}, {DepthU: 256}]]");
  CHECK(mixed.permutation_count == 6);
  CHECK(mixed.valid_count == 2);
  CHECK(mixed.solutions == std::vector<gemm::TensileSolution>{
                               {.thread_tile_m = 8, .depth_u = 32, .vector_width = 4, .prefetch_global_read = 0}});
  CHECK(mixed.rejection_counts ==
        std::map<std::string, std::int64_t>{{"VectorWidth does not divide both ThreadTile numbers", 2},
                                            {"the tiles need more than 64 KiB of LDS", 2}});
  CHECK(mixed.ignored_parameters == std::set<std::string>{"ExpandPointerSwap"});
  const gemm::TensileSolution from_instruction =
      space("MatrixInstruction: [[32, 32, 2, 1, 1, 2, 1, 2, 2]]").solutions.at(0);
  CHECK(from_instruction.thread_tile_m * from_instruction.workgroup_m == 128);
  CHECK(from_instruction.thread_tile_n * from_instruction.workgroup_n == 64);
  CHECK_THROWS_WITH(space("ThreadTile: [4, 4]"), contains(":7: ThreadTile must be 2 number(s)"));
}

// The counts come from a separate implementation of Tensile's rules, which gives Tensile's own on its navi23 configs.
TEST_CASE("a folder of tuning configs gives Tensile's counts") {
  const auto folder = source_dir() / "tests/gemm/fixtures/configs/tuning";
  const gemm::Workload workload = gemm::read_workload({&folder, 1});
  CHECK(workload.entries.size() == 10);
  CHECK(workload.tensile_groups.size() == 5);
  std::int64_t permutations = 0;
  std::size_t valid = 0;
  std::map<std::string, std::int64_t> rejections;
  for (const gemm::TensileGroup& group : workload.tensile_groups) {
    const gemm::ForkSpace space = expand_forks(group);
    permutations += space.permutation_count;
    valid += space.solutions.size();
    for (const auto& [reason, count] : space.rejection_counts) rejections[reason] += count;
  }
  CHECK(permutations == 672);
  CHECK(valid == 428);
  std::set<std::int64_t> counts;
  for (const auto& [reason, count] : rejections) counts.insert(count);
  CHECK(counts == std::set<std::int64_t>{168, 36, 8, 26, 6});
}

TEST_CASE("the navi23 preset has the problems of Tensile's 24 configs") {
  const gemm::Workload workload = gemm::read_workload({}, load_preset("gemm-tune", "navi23"));
  std::uint64_t checksum = 0;
  for (const gemm::WorkloadEntry& entry : workload.entries) {
    const gemm::Problem& p = entry.problem;
    const std::uint64_t kind = (p.type == gemm::Type::sgemm ? 4 : 2) + (p.transpose_a ? 8 : 0) +
                               (p.transpose_b ? 16 : 0) + (p.batching == gemm::Batching::strided ? 32 : 0);
    checksum += kind * (p.m + 1) * (p.n + 2) * (p.batch + 3) * (p.k + 4);
  }
  CHECK(checksum == 0x012D'CBF1'E4DB'0ED8);  // worked out from the configs themselves
}

TEST_CASE("configs in each of Tensile's other forms give their counts of sizes or a reason") {
  const auto folder = source_dir() / "tests/gemm/fixtures/configs/forms";
  const gemm::Workload workload = gemm::read_workload({&folder, 1});
  std::int64_t sizes = 0;
  for (const gemm::WorkloadEntry& entry : workload.entries) sizes += entry.calls;
  for (const gemm::Omission& omission : workload.skipped) {
    if (omission.reason.find("D overlap") != std::string::npos) sizes += omission.count;
  }
  CHECK(sizes == 31 + 5 + 3 + 2 + 6 + 4);
  CHECK(std::ranges::any_of(workload.entries, [](const gemm::WorkloadEntry& entry) {
    return entry.problem.type == gemm::Type::zgemm && entry.problem.conjugate_b;
  }));
  for (const char* reason : {"tensor contraction", "packed int8", "for int8"})
    CHECK_THAT(remarks_of(workload), contains(reason));
  for (const gemm::TensileGroup& group : workload.tensile_groups) {
    INFO(group.place);
    CHECK_FALSE(expand_forks(group).solutions.empty());
  }
}

}  // namespace gpuperf::test
