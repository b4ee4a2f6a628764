#include <map>

#include "base/preset.hpp"
#include "gemm/problem/columns.hpp"
#include "workload_helpers.hpp"

namespace gpuperf::test {

TEST_CASE("CSV rows become distinct problems whose calls add up") {
  const auto workload = workload_of(
      "My shapes\r\nK;M;N;Batch;Trans;Type;beta;calls;layer\r\n8;1.024;2;1;nt;SGEMM;0,5;3;a\r\n;;;\r\n"
      "8;4;4;2;TT;hgemm;;;b\r\n8;1024;2;1;NT;sgemm;0,5;2;c\r\n8;4;4;1;NN;i8gemm;;7;d\r\n");
  check_problems(workload, {"sgemm,NT,1024,2,1,8,beta=0.5", "hgemm,TT,4,4,2,8"});
  CHECK(workload.entries[0].calls == 5);
  CHECK_THAT(remarks_of(workload), contains(":7: left out, with 6 more like it: gpuperf has no type 'i8gemm'"));
  CHECK_THAT(remarks_of(workload), contains("ignored columns: layer"));
  CHECK_THROWS_WITH(workload_of("type,trans,m,n,batch,k\nsgemm,NN,1,1,1,1\nsgemm.,NN,1,1,1,1\n"),
                    contains("input0:3: unknown type"));
  CHECK_THROWS_WITH(workload_of("type,trans,m,n,batch,k\nsgemm,NN,1,1,1,1\nsgemm,NN,1,1,1\n"),
                    contains("input0:3: k is missing"));
}

TEST_CASE("a table of problems is valid again as input, and shows people only what is not default") {
  const std::string_view text =
      "hgemm,TN,2,3,4,5,lda=9,ldb=10,ldc=11,ldd=12,stride_b=0,alpha=-0.123456789012,alignment=2";
  const gemm::Problem problem = gemm::parse_problem(text);
  results::Table table{.columns = gemm::problem_columns({&problem, 1})};
  table.rows = {gemm::problem_cells(problem, table.columns)};
  check_problems(workload_of(render(table, results::Format::csv)), {text});
  CHECK_THAT(render(table, results::Format::table), contains("alpha") && !contains("beta"));
}

TEST_CASE("a preset multiplies out its lists and ranges") {
  check_problems(workload_of(R"(type = "dgemm"
      [[problems]]
      trans = "NT"
      m = [3, {from = 8, to = 20, times = 2}]
      n = "m"
      k = 5
      [[problems]]
      type = "sgemm"
      trans = "TN"
      sizes = [[1, 2, {from = 3, to = 5, step = 2}, 4]]
      beta = 1)"),
                 {"dgemm,NT,3,3,1,5", "dgemm,NT,8,8,1,5", "dgemm,NT,16,16,1,5", "sgemm,TN,1,2,3,4,beta=1",
                  "sgemm,TN,1,2,5,4,beta=1"});
  CHECK(workload_of("extends = 'llm'\ntype = 'hpa_hgemm'").entries.front().problem.type == gemm::Type::hpa_hgemm);
  CHECK_THROWS_WITH(workload_of("extends = 'llm'\nbatching = 'pointer'"), contains("input0:2: unknown batching"));
  const std::string start = "[[problems]]\ntype = 'sgemm'\ntrans = 'NN'\nn = 1\nk = 1\n";
  CHECK_THROWS_WITH(workload_of(start + "m = 1\nbacth = 2"),
                    contains(":7: unknown key 'bacth'; did you mean 'batch'?"));
  CHECK_THROWS_WITH(workload_of(start + "m = {from = 1, to = 2000000000, step = 1}"),
                    contains("more than 1000000 problems"));
  CHECK_THROWS_WITH(workload_of(start), contains("have no m"));
}

TEST_CASE("the built-in presets are valid") {
  std::map<std::string, std::size_t> counts;
  for (const PresetSummary& preset : built_in_presets("gemm-tune")) {
    CHECK_FALSE(preset.description.empty());
    counts[preset.name] = gemm::workload_from_preset(preset.name).entries.size();
  }
  CHECK(counts["navi23"] == 49622);
  CHECK(counts["quick"] == 12);
  CHECK_THROWS_WITH(gemm::workload_from_preset("quik"), contains("did you mean 'quick'?"));
}

TEST_CASE("the preset of models has every product of a real training step") {
  const auto log = source_dir() / "tests/gemm/fixtures/logs/pytorch-gpt2-tf32.lt.log.gz";
  const gemm::Workload step = gemm::read_workload({&log, 1});
  const gemm::Workload models = gemm::workload_from_preset("models");
  for (const gemm::WorkloadEntry& entry : step.entries)
    CHECK(std::ranges::count(models.entries, entry.problem, &gemm::WorkloadEntry::problem) == 1);
}

TEST_CASE("a folder's files are read in order, and those of other kinds are named") {
  const ScratchDir dir;
  dir.write("b.csv", "type,trans,m,n,batch,k\nsgemm,NN,1,2,3,4\n");
  dir.write("a.log", "./rocblas-bench -f gemm -r d -m 5 -n 6 -k 7\n");
  const std::filesystem::path readme = dir.write("README", "Our shapes.\n");
  const auto workload = gemm::read_workload({&dir.path(), 1});
  check_problems(workload, {"dgemm,NN,5,6,1,7", "sgemm,NN,1,2,3,4"});
  CHECK_THAT(remarks_of(workload), contains("README"));
  CHECK_THROWS_WITH(gemm::read_workload({&readme, 1}), contains("not a list of problems"));
}

}  // namespace gpuperf::test
