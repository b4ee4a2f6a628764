#include "coll/run/workers.hpp"
#include "gemm_tune_helpers.hpp"

namespace gpuperf::test {

TEST_CASE("four shards under mpirun merge to the problems of a single run") {
  if (!has_program_or_skip("mpirun.openmpi")) return;
  if (!coll::confine_to_loopback()) return report_skipped("mpirun would listen on every interface");
  const ScratchDir folder;
  folder.write("list.csv", tiny_problems(14));
  expect_status(folder, "gpuperf gemm-tune list.csv --device cpu --out single.lib", 0);
  const auto shards =
      expect_status(folder,
                    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 4 "
                    "gpuperf gemm-tune list.csv --device cpu --shard auto --out all.lib --results run.json",
                    0, "shard 3/4");
  CHECK(occurrences(shards.out, "PASS") == 14);
  CHECK(exists(folder.path() / "run.shard-3-of-4.json"));
  expect_status(folder, "gpuperf gemm-tune --merge --out all.lib", 0);
  CHECK(problems_in(folder.path() / "all.lib") == problems_in(folder.path() / "single.lib"));
  CHECK(gemm::read_library(folder.path() / "all.lib").shards.empty());
}

TEST_CASE("--merge reports gaps until they are filled, and refuses a mixture of devices") {
  const ScratchDir folder;
  folder.write("list.csv", tiny_problems(2));
  expect_status(folder,
                "for i in 0 1 2; do gpuperf gemm-tune list.csv --device cpu --shard $i/3 --out s$i || exit; done", 0,
                "shard 2/3: 0 of the 2 problems");
  expect_status(folder, "gpuperf gemm-tune --merge s0 s2 --out all", 1, "gap: missing shards: 1/3");
  CHECK(problems_in(folder.path() / "all").size() == 1);
  expect_status(folder, "gpuperf gemm-tune --merge s1 --out all", 0);
  CHECK(problems_in(folder.path() / "all").size() == 2);

  folder.write("more.csv", tiny_problems(9));
  expect_status(folder, "gpuperf gemm-tune more.csv --device cpu --shard 0/1 --budget 0 --out part", 0,
                "the budget ran out");
  expect_status(folder, "gpuperf gemm-tune --merge part* --out all", 1, "shard 0/1 lacks 8 of its problems");

  gemm::LibraryFile other = gemm::read_library(folder.path() / "s1");
  other.device.name = "Another CPU";
  write_library(folder.path() / "other", other);
  expect_status(folder, "gpuperf gemm-tune --merge s0 other --out mixed", 2, "one kind of device");
  CHECK(run_script(folder, "ls mixed*").out.empty());
}

TEST_CASE("the split follows cost, and not the order of the input") {
  const ScratchDir folder;
  const std::string large = "sgemm,NN,16384,16384,1,16384\n";
  folder.write("list.csv", tiny_problems(6) + large);
  const auto shard = [&](const char* arguments) {
    return run_script(folder,
                      fmt::format("gpuperf gemm-tune {} --dry-run --format csv | cut -d, -f1-6 | grep sgemm | sort",
                                  arguments))
        .out;
  };
  CHECK(shard("list.csv --shard 0/3") == large);
  run_script(folder, "{ head -n 1 list.csv; tail -n +2 list.csv | sort -r; } >reversed.csv");
  CHECK(occurrences(shard("list.csv --shard 1/3"), "\n") == 3);
  CHECK(shard("list.csv --shard 1/3") == shard("reversed.csv --shard 1/3"));
}

TEST_CASE("--shard auto takes its place from a Slurm array, srun or both") {
  const ScratchDir folder;
  const auto expect_place = [&](const std::string& variables, int status, const std::string& message) {
    expect_status(folder,
                  "env -i PATH=\"$PATH\" " + variables + " gpuperf gemm-tune --preset quick --dry-run --shard auto",
                  status, message);
  };
  const std::string array =
      "SLURM_ARRAY_TASK_ID=5 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_COUNT=4 ";
  expect_place(array + "SLURM_ARRAY_TASK_STEP=2 SLURM_PROCID=0 SLURM_NTASKS=2", 0, "shard 2/4");
  expect_place(array + "SLURM_ARRAY_TASK_STEP=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", 0, "shard 5/8");
  expect_place("SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3", 0, "shard 1/3");
  expect_place(array, 2, "without holes");
  expect_place("", 2, "found no Slurm array");
}

}  // namespace gpuperf::test
