#include <algorithm>
#include <cmath>

#include "base/preset.hpp"
#include "coll/run/launcher.hpp"
#include "coll/run/schedule.hpp"
#include "coll/search.hpp"
#include "gpuperf/error.hpp"
#include "helpers.hpp"

namespace gpuperf::test {
namespace {

using coll::Library;

coll::Plan plan_of(std::string_view toml, const coll::PlanFlags& flags = {}, Library library = Library::nccl) {
  return coll::make_plan(library, parse_preset("coll-sweep", toml, "sweep.toml"), flags);
}

std::vector<coll::Setting> order_of(const std::vector<coll::Batch>& batches) {
  std::vector<coll::Setting> settings;
  for (const coll::Batch& batch : batches) {
    for (const coll::Job& job : batch) settings.push_back(job.trial.setting);
  }
  return settings;
}

/// Small sizes want few channels and LL. Large ones want many, and then more buffer, which alone is no help.
double made_up_time_us(const coll::Setting& setting, bool is_large) {
  const auto number = [&](const char* name, double usual) {
    return setting.contains(name) ? std::stod(setting.at(name)) : usual;
  };
  const double channels = number("channels", 8);
  const bool is_ll = coll::value_of(setting, "protocol") == "LL";
  if (!is_large) return 10 + channels + (is_ll ? 0 : 5);
  const bool has_room = channels > 8 && number("buffer", 0) == 8 << 20;
  return (1000 + 4000 / channels) * (is_ll ? 2 : 1) * (has_room ? 0.8 : 1 + number("buffer", 0) / 1e9) *
         (1 + 10 / number("threads", 512));
}

}  // namespace

TEST_CASE("the 22 settings of the layered preset share 9 starts, and replicates run in opposite orders") {
  const coll::Plan plan = plan_of("extends = 'allreduce-layers'");
  const std::vector<coll::Entry> entries = plan.entries(4);
  CHECK(entries.size() == 22);
  CHECK(schedule(plan.library, entries, 0, true).size() == 22);
  const auto first = schedule(plan.library, entries, 0, false);
  CHECK(first.size() == 9);
  for (const coll::Batch& batch : first) {
    for (const coll::Job& job : batch) {
      CHECK(job.trial.setting.at("buffer") == batch.front().trial.setting.at("buffer"));
      CHECK(job.trial.setting.at("threads") == batch.front().trial.setting.at("threads"));
    }
  }
  auto second = order_of(schedule(plan.library, entries, 1, false));
  std::ranges::reverse(second);
  CHECK(second == order_of(first));

  const auto listing = run_sweep_command({"--preset", "allreduce-layers", "--ranks", "4", "--dry-run"});
  CHECK(listing.status == 0);
  check_golden("coll/dry-run.txt", listing.out);
}

TEST_CASE("no process is left with more than eight of NCCL's communicators") {
  const coll::Plan plan = plan_of("", {.varied = {"channels=1,2,3,4,5,6,7,8,9,10"}});
  const std::vector<coll::Entry> entries = plan.entries(2);
  const auto batches = schedule(plan.library, entries, 0, false);
  REQUIRE(batches.size() == 2);
  CHECK(batches[0].size() == 8);
  CHECK(batches[1].size() == 3);
}

TEST_CASE("every built-in preset makes a plan") {
  for (const PresetSummary& preset : built_in_presets("coll-sweep")) {
    const ConfigNode node = load_preset("coll-sweep", preset.name);
    for (const Library library : {Library::nccl, Library::mpi}) {
      CHECK_FALSE(make_plan(coll::library_of_preset(node).value_or(library), node, {}).entries(8).empty());
    }
  }
}

TEST_CASE("values reach the library as the numbers meant") {
  const coll::Plan plan = plan_of(R"(
    [reference]
    NCCL_BUFFSIZE = "4M"
    nchannels = 8
    proto = "ll128"
    NCCL_P2P_NET_CHUNKSIZE = "512 KiB"
    NCCL_CGA_CLUSTER_SIZE = "010"
    NCCL_NVLS_ENABLE = true
    NCCL_IB_HCA = "mlx5_0"
    OMP_STACKSIZE = "4M")");
  CHECK(variables_of(Library::nccl, plan.reference) == coll::Environment{{"NCCL_BUFFSIZE", "4194304"},
                                                                         {"NCCL_MIN_CTAS", "8"},
                                                                         {"NCCL_MAX_CTAS", "8"},
                                                                         {"NCCL_PROTO", "LL128"},
                                                                         {"NCCL_P2P_NET_CHUNKSIZE", "524288"},
                                                                         {"NCCL_CGA_CLUSTER_SIZE", "10"},
                                                                         {"NCCL_NVLS_ENABLE", "1"},
                                                                         {"NCCL_IB_HCA", "mlx5_0"},
                                                                         {"OMP_STACKSIZE", "4M"}});
  CHECK(variables_governing(Library::nccl, plan.knobs()).contains("NCCL_MAX_NCHANNELS"));
  CHECK_FALSE(variables_governing(Library::nccl, plan.knobs()).contains("NCCL_NTHREADS"));
}

TEST_CASE("sizes and bandwidths are those of nccl-tests") {
  CHECK(plan_of("", {.first_size = "8", .last_size = "100", .size_factor = 2}).sweeps[0].sizes ==
        std::vector<std::uint64_t>{8, 16, 32, 64});
  CHECK(plan_of("sizes = 64", {.first_size = "30M"}).sweeps[0].sizes ==
        std::vector<std::uint64_t>{30 << 20, 31 << 20, 32 << 20});
  const auto point = [](coll::Collective collective) {
    return make_point(collective, coll::DataType::f32, coll::Reduction::sum, 0, 4, 1000);
  };
  CHECK(point(coll::Collective::all_gather).bytes == 960);
  CHECK(bus_bandwidth(point(coll::Collective::all_reduce), 1) == 1.5);
  CHECK(*bus_bandwidth(point(coll::Collective::alltoall), 1) == Approx(0.72));
  CHECK(bus_bandwidth(point(coll::Collective::broadcast), 1) == 1);
}

TEST_CASE("a bad preset is refused with its place and a remedy") {
  const auto [toml, complaint] = GENERATE(table<std::string, std::string>({
      {"\nreplicate = 2", "sweep.toml:2: unknown key 'replicate'; did you mean 'replicates'?"},
      {"[reference]\nchanels = 2",
       "sweep.toml:2: 'chanels' is neither a knob nor a variable in capitals; did you mean"},
      {"[reference]\nbuffer = '4G'", "buffer must be from 1 to 2147483647"},
      {"[reference]\nalgorithm = 'Rong'", "did you mean 'Ring'?"},
      {"[reference]\nOMPI_MCA_coll_tuned_bcast_algorithm = 'ring'", "bcast has no algorithm 'ring'"},
      {"[reference]\nsegment = 1", "NCCL has no knob 'segment'"},
      {"[[layer]]\nknob = 'threads'\nvalues = []", "from 1 to 1000 values"},
      {"sizes = { from = 1, to = '1G', step = 1 }", "more than 10000 sizes"},
      {"collectives = ['allreduse']", "did you mean 'all_reduce'?"},
  }));
  CHECK_THROWS_WITH(plan_of(toml), contains(complaint));
}

TEST_CASE("requests that cannot be met are refused before anything starts") {
  CHECK_THROWS_WITH(plan_of("root = 2").entries(2), contains("only 2 ranks"));
  CHECK_THROWS_WITH(plan_of("sizes = 8\ncollectives = 'alltoall'").entries(2), contains("give larger sizes"));
  const auto result = run_sweep_command({"--backend", "mpi", "--ranks", "2", "--launcher", "mpirun -np 4"});
  CHECK(result.status == 2);
  CHECK_THAT(result.err, contains("the launcher starts 4 processes and --ranks is 2"));
}

TEST_CASE("the search finds each size's best setting in a small part of the grid") {
  const coll::Plan plan = plan_of("extends = 'search'");
  coll::Study study;
  std::map<bool, std::pair<double, coll::Setting>> best = {{false, {INFINITY, {}}}, {true, {INFINITY, {}}}};
  for (auto round = next_candidates(plan, study); !round.empty(); round = next_candidates(plan, study)) {
    for (const coll::Setting& setting : round) {
      for (const bool is_large : {false, true}) {
        const double us = made_up_time_us(setting, is_large);
        const coll::Point point{.collective = "all_reduce", .bytes = is_large ? 1U << 28 : 1024U};
        study.observations.push_back({{.point = point, .out_of_place = {{us}}}, "search", setting});
        if (us < best[is_large].first) best[is_large] = {us, setting};
      }
    }
  }
  CHECK(best[false].second == coll::Setting{{"channels", "1"}, {"protocol", "LL"}});
  CHECK(best[true].second == coll::Setting{{"channels", "32"}, {"buffer", "8388608"}});
  constexpr std::size_t full_grid = std::size_t{8} * 4 * 3 * 4 * 3;
  CHECK(study.observations.size() / 2 < full_grid / 10);
}

TEST_CASE("ranks that outnumber the GPUs stay off those below the first device") {
  const auto gpus_of_five_ranks = [](int first_device) {
    std::vector<int> gpus(5);
    for (int rank = 0; rank < 5; ++rank) gpus[rank] = coll::gpu_of_rank({.first_device = first_device}, rank, 4);
    return gpus;
  };
  CHECK(gpus_of_five_ranks(0) == std::vector{0, 1, 2, 3, 0});
  CHECK(gpus_of_five_ranks(2) == std::vector{2, 3, 2, 3, 2});
  CHECK(gpus_of_five_ranks(3) == std::vector{3, 3, 3, 3, 3});
}

TEST_CASE("an unknown algorithm of Open MPI gets each known one once") {
  const auto result = run_sweep_command({"--dry-run", "--backend", "mpi", "--set", "algorithm=fastest"});
  CHECK_THAT(result.err, contains("one of: basic_linear, binary, binary_tree, binomial, bruck,"));
}

}  // namespace gpuperf::test
