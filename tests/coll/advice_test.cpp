#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "coll/mpi_tuned.hpp"
#include "coll/report/exports.hpp"
#include "coll/report/rules.hpp"
#include "helpers.hpp"

namespace gpuperf::test {
namespace {

/// "algorithm,protocol,channels" of the first rule that matches, as the plugin finds it.
std::string tuner_answer(const std::string& rules, std::string_view collective, std::uint64_t bytes,
                         std::string_view ranks) {
  for (const std::string_view line : split_lines(rules)) {
    const auto fields = split(line, ',');
    if (fields.size() != 8 || fields[0] != collective || (fields[7] != "-1" && fields[7] != ranks)) continue;
    if (parse_number<std::uint64_t>(fields[1]) <= bytes && bytes <= parse_number<std::uint64_t>(fields[2])) {
      return fmt::format("{},{},{}", fields[3], fields[4], fields[5]);
    }
  }
  return "none";
}

/// Four replicates in which the knobs' values halve the time of the defaults, at two sizes.
std::string halving_table(std::string_view collective, std::string_view knobs, std::string_view values, int ranks = 4) {
  std::string text = fmt::format("collective,ranks,{},replicate,bytes,us\n", knobs);
  const std::string defaults(split(knobs, ',').size() - 1, ',');
  for (int replicate = 0; replicate < 4; ++replicate) {
    for (const int bytes : {65536, 1048576}) {
      text += fmt::format("{0},{1},{2},{4},{5},200.{4}\n{0},{1},{3},{4},{5},100.{4}\n", collective, ranks, defaults,
                          values, replicate, bytes);
    }
  }
  return text;
}

CommandResult advise_on(std::string_view table, std::vector<std::string> flags = {}) {
  const ScratchDir folder;
  flags.insert(flags.end(), {"--from", folder.write("in.csv", table)});
  return run_sweep_command(flags);
}

}  // namespace

TEST_CASE("a nominee is recommended only if the fresh run confirms it") {
  const coll::Setting tree = {{"algorithm", "Tree"}, {"channels", "2"}};
  const bool holds_up = GENERATE(false, true);
  coll::Study study{
      .facts = {{coll::fact_name::version, "2.28.9"}, {coll::fact_name::overridden, "NCCL_MAX_NCHANNELS"}}};
  observe(study, "layer", {}, 1 << 20, 1000);
  observe(study, "layer", tree, 1 << 20, 500, {"Tree", "Simple", 2, 640});
  REQUIRE(confirmation_entries(study).size() == 2);
  observe(study, "confirmation", {}, 1 << 20, 1000);
  observe(study, "confirmation", tree, 1 << 20, holds_up ? 500 : 995, {"Tree", "Simple", 2, 640});
  const coll::Advice advice = advise(study);
  std::vector<std::string> lines = {"unset NCCL_MAX_NCHANNELS"};
  if (holds_up)
    lines.insert(lines.end(), {"export NCCL_ALGO=allreduce:Tree", "export NCCL_MAX_CTAS=2", "export NCCL_MIN_CTAS=2"});
  CHECK(export_lines(study, advice) == lines);
  CHECK(tuner_answer(rule_file(study, advice, "rules"), "allreduce", 1 << 20, "4") ==
        (holds_up ? "tree,simple,2" : "none"));
}

TEST_CASE("a setting that gave a wrong result anywhere is never recommended") {
  coll::Study study;
  for (const std::uint64_t bytes : {1024, 4096}) {
    observe(study, "layer", {}, bytes, 1000);
    observe(study, "layer", {{"protocol", "LL"}}, bytes, 100);
  }
  study.observations.back().outcome = results::Outcome::failed;
  const coll::Advice advice = advise(study);
  CHECK(advice.exports.empty());
  for (const coll::Rule& rule : advice.rules) CHECK(rule.setting.empty());
}

TEST_CASE("rules rest on the process-wide knobs that suit them, which the single setting need not share") {
  coll::Study study;
  for (const std::uint64_t bytes : {1 << 10, 1 << 20}) {
    observe(study, "layer", {}, bytes, 1000);
    observe(study, "layer", {{"threads", "256"}}, bytes, 800);
    observe(study, "layer", {{"channels", "1"}}, bytes, bytes < 4096 ? 300 : 9000);
  }
  const coll::Advice advice = advise(study);
  CHECK(advice.exports == coll::Setting{{"threads", "256"}});
  CHECK(advice.rules.at(0).setting == coll::Setting{{"channels", "1"}});
  CHECK(advice.rules.at(1).setting.empty());
}

TEST_CASE("rules never rest on process-wide knobs that were not measured at every size") {
  coll::Study study;
  for (const std::uint64_t bytes : {1 << 10, 1 << 20}) {
    observe(study, "layer", {}, bytes, 1000);
    observe(study, "layer", {{"channels", "2"}}, bytes, 200);
  }
  observe(study, "layer", {{"threads", "256"}}, 1 << 10, 100);
  const coll::Advice advice = advise(study);
  REQUIRE(advice.rules.size() == 2);
  for (const coll::Rule& rule : advice.rules) CHECK(rule.setting == coll::Setting{{"channels", "2"}});
}

TEST_CASE("the tuner's rules cover what was measured and no more") {
  coll::Study study;
  observe(study, "layer", {}, 4096, 1000);
  observe(study, "layer", {{"channels", "16"}}, 4096, 500, {"Tree", "LL", 1, 640});
  for (const std::uint64_t bytes : {1 << 20, 1 << 24}) {
    observe(study, "layer", {}, bytes, 9000);
    observe(study, "layer", {{"channels", "16"}}, bytes, 4000, {"Ring", "Simple", 16, 544});
  }
  const std::string rules = rule_file(study, advise(study), "/etc/my rules.conf");
  check_golden("coll/rules.conf", rules);
  CHECK(tuner_answer(rules, "allreduce", 4096, "4") == "tree,ll,1");
  CHECK(tuner_answer(rules, "allreduce", 1 << 22, "4") == "ring,simple,16");
  for (const std::uint64_t bytes : {4095, 65536, (1 << 24) + 1})
    CHECK(tuner_answer(rules, "allreduce", bytes, "4") == "none");
  CHECK(tuner_answer(rules, "allreduce", 4096, "8") == "none");
  CHECK(tuner_answer(rules, "allgather", 4096, "4") == "none");
}

TEST_CASE("no rule guesses a protocol, a number of ranks, or what another type wants") {
  const auto answer = [](coll::Study study, const auto& change) {
    for (coll::Observation& one : study.observations) change(one);
    return tuner_answer(rule_file(study, advise(study), "rules"), "allreduce", 4096, "4");
  };
  coll::Study study;
  observe(study, "layer", {}, 4096, 1000);
  observe(study, "layer", {{"algorithm", "Tree"}}, 4096, 500, {"Tree", "LL"});
  CHECK(answer(study, [](coll::Observation&) {}) == "tree,ll,0");
  CHECK(answer(study, [](coll::Observation& one) { one.ran = {}; }) == "tree,any,0");
  CHECK(answer(study, [](coll::Observation& one) { one.point.ranks = 0; }) == "none");
  CHECK(answer(study, [](coll::Observation& one) { one.ran.algorithm = "Ring"; }) == "none");
  for (coll::Observation& one : study.observations) one.point.type = "double";
  observe(study, "layer", {}, 4096, 1000);
  observe(study, "layer", {{"algorithm", "Tree"}}, 4096, 2000, {"Tree", "LL"});
  CHECK(answer(study, [](coll::Observation&) {}) == "none");
}

TEST_CASE("a setting that breaks some legal call is advised only for a job without such calls") {
  const auto [backend, collective, knobs, values, absent] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>({
          {"mpi", "all_reduce", "algorithm", "ring", "noncommutative"},
          {"mpi", "all_reduce", "algorithm", "5", "noncommutative"},
          {"mpi", "all_reduce", "OMPI_MCA_coll_tuned_allreduce_algorithm", "4", "noncommutative"},
          {"mpi", "reduce", "algorithm", "binomial", "noncommutative"},
          {"mpi", "broadcast", "algorithm", "scatter_allgather", "mixed-types"},
          {"mpi", "broadcast", "algorithm,segment", "binomial,1024", "mixed-types"},
          {"mpi", "alltoall", "algorithm", "two_proc", "other-communicators"},
          {"mpi", "all_gather", "algorithm", "ring", ""},
          {"mpi", "broadcast", "algorithm", "binomial", ""},
          {"mpi", "all_reduce", "algorithm", "rabenseifner", ""},
          {"nccl", "all_reduce", "algorithm", "NVLS", "other-reductions,other-communicators"},
          {"nccl", "all_gather", "algorithm", "PAT", "other-reductions,other-communicators"},
          {"nccl", "all_reduce", "NCCL_ALGO", "^Ring", "other-reductions,other-communicators"},
          {"nccl", "all_reduce", "algorithm", "^NVLS", ""},
          {"nccl", "all_reduce", "algorithm", "Tree", ""},
          {"nccl", "all_reduce", "protocol", "LL128", "unsafe-ll128"},
          {"nccl", "all_reduce", "protocol", "^LL", "unsafe-ll128"},
      }));
  CAPTURE(collective, values);
  const std::string table = halving_table(collective, knobs, values);
  std::vector<std::string> flags = {"--backend", backend};
  if (!absent.empty()) {
    CHECK_THAT(advise_on(table, flags).out, !contains("export ") && contains("give --assume-no " + absent + "."));
    flags.insert(flags.end(), {"--assume-no", absent});
  }
  CHECK_THAT(advise_on(table, flags).out, contains("at once, use ") && contains("export ") && !contains("Not advised"));
}

TEST_CASE("a reference that is unsafe is not kept") {
  const auto result = advise_on("algorithm,bytes,us\nsegmented_ring,4096,100\nbasic_linear,4096,900\n");
  CHECK_THAT(result.out, contains("keep algorithm=basic_linear") && !contains("algorithm=segmented_ring\nexport") &&
                             contains("not commutative: algorithm=segmented_ring."));
}

TEST_CASE("each loss is named beside the advice") {
  coll::Study study;
  for (const auto& [bytes, us] : {std::pair(1 << 10, 100), {1 << 20, 1200}, {1 << 22, 1001}}) {
    observe(study, "layer", {}, bytes, 1000);
    observe(study, "layer", {{"threads", "256"}}, bytes, us);
  }
  for (coll::Observation& one : study.observations)
    one.in_place.samples_us = {one.setting.empty() || one.point.bytes > 1024 ? 100.0 : 300.0};
  const ScratchDir folder;
  CHECK_THAT(run_sweep_command({"--from", folder.write("in.json", to_json(to_run(study)))}).out,
             contains("Gains: 900.0 us (90.0%) at all_reduce float sum 1 KiB.\n"
                      "Loss in place: 200.0 us (200.0%) at all_reduce float sum 1 KiB.\n"
                      "Loss: 200.0 us (20.0%) at all_reduce float sum 1 MiB.\n"
                      "Loss: 1.000 us (0.1%) at all_reduce float sum 4 MiB, which may be noise.\n"));
}

TEST_CASE("a setting is not advised for sizes at which it did not run") {
  coll::Study study;
  for (const std::uint64_t bytes : {1 << 10, 1 << 20}) observe(study, "layer", {}, bytes, 1000);
  observe(study, "layer", {{"threads", "256"}}, 1 << 10, 100);
  CHECK(advise(study).exports.empty());
  for (const std::uint64_t bytes : {1 << 10, 1 << 20}) {
    observe(study, "confirmation", {}, bytes, 1000);
    observe(study, "confirmation", {{"threads", "256"}}, bytes, 100);
  }
  CHECK_FALSE(advise(study).exports.empty());
  study.observations.back().outcome = results::Outcome::skipped;
  CHECK(advise(study).exports.empty());
}

TEST_CASE("a sweep that is all noise is inconclusive, and one that resolves its differences is not") {
  const auto report = [](double first_us, double second_us, double other_us) {
    std::string table = "channels,replicate,bytes,us\n";
    for (int replicate = 0; replicate < 6; ++replicate) {
      const double us = replicate % 2 == 0 ? first_us : second_us;
      table += fmt::format(",{0},4096,{1}\n2,{0},4096,{2}\n", replicate, us, other_us * us / first_us);
    }
    return advise_on(table).out;
  };
  CHECK_THAT(report(100, 9000, 60), contains("inconclusive: in 1 of 1 comparison the noise") && !contains("keep "));
  CHECK_THAT(report(100, 100.2, 100.1), contains("inconclusive: no difference exceeded the noise"));
  CHECK_THAT(report(100, 100.2, 150), contains("keep defaults") && !contains("inconclusive"));
}

TEST_CASE("ranks that shared a GPU give no advice") {
  coll::Study study{.facts = {{coll::fact_name::gpus, "1"}, {coll::fact_name::ranks, "4"}}};
  observe(study, "layer", {}, 4096, 1000);
  observe(study, "layer", {{"channels", "2"}}, 4096, 100);
  const coll::Advice advice = advise(study);
  CHECK(advice.exports.empty());
  CHECK_FALSE(advice.has_new_rule());
  CHECK_THAT(advice.doubt, contains("shared a GPU"));
  CHECK(advice.fastest.at(0).verdict.name().empty());
}

TEST_CASE("where han is the default, rules that switch it off stand or fall together") {
  coll::Study study{.library = coll::Library::mpi};
  for (const std::uint64_t bytes : {1 << 10, 1 << 20}) {
    observe(study, "layer", {}, bytes, 1000, {});
    observe(study, "layer", {{"algorithm", "rabenseifner"}}, bytes, bytes < 4096 ? 700 : 9000, {});
  }
  CHECK(advise(study).has_new_rule());
  study.facts = {{coll::fact_name::hosts, "2"}, {coll::fact_name::version, "5.0.8"}};
  CHECK_FALSE(advise(study).has_new_rule());
  CHECK(coll::without_rival_components("^ml,han") == "^han,hcoll,ucc,ml");
  CHECK(coll::without_rival_components("han,tuned,basic") == "tuned,basic");
}

TEST_CASE("adding to a tuner's rule file keeps what it held") {
  const ScratchDir folder;
  const std::string rules = folder.write("rules", "# mine\r\nbroadcast,0,99,ring,ll,0,-1,-1\r\n");
  const auto add = [&](std::string_view collective, std::string_view values) {
    return advise_on(halving_table(collective, "algorithm,protocol,threads", values), {"--out", rules});
  };
  CHECK(add("all_reduce", "Tree,LL,256").status == 0);
  CHECK(add("all_gather", "Ring,Simple,256").status == 0);
  const std::string both = read_text(rules);
  CHECK(tuner_answer(both, "allreduce", 65536, "4") == "tree,ll,0");
  CHECK(tuner_answer(both, "allgather", 65536, "4") == "ring,simple,0");
  CHECK_THAT(both, contains("# mine\nbroadcast,0,99,ring,ll,0,-1,-1\n") && contains("export NCCL_NTHREADS=256"));
  add("all_gather", "Ring,Simple,256");
  CHECK(read_text(rules) == both);

  CHECK_THAT(add("reduce", "Ring,LL,128").err, contains("its rules need 'export NCCL_NTHREADS=256'"));
  CHECK(advise_on(halving_table("reduce", "algorithm", "linear"), {"--backend", "mpi", "--out", rules}).status == 2);
  CHECK(read_text(rules) == both);
  const std::string notes = folder.write("notes", "my notes\n");
  CHECK(advise_on(halving_table("reduce", "channels", "2"), {"--out", notes}).status == 2);
  CHECK(read_text(notes) == "my notes\n");
}

TEST_CASE("a rule file of version 1 is added to whole, and one of a later version is refused") {
  const ScratchDir folder;
  const std::string first = read_text(source_dir() / "golden/formats/nccl-rules-1.conf");
  const std::string table = halving_table("all_gather", "algorithm,protocol", "Ring,LL");
  const std::string rules = folder.write("rules", first);
  CHECK(advise_on(table, {"--out", rules}).status == 0);
  const std::string added = read_text(rules);
  CHECK(tuner_answer(added, "allgather", 1 << 20, "4") == "ring,ll,0");
  CHECK_THAT(added, contains(first.substr(first.find("allreduce,"))) && contains("export NCCL_MIN_CTAS=16"));
  const std::string later =
      folder.write("later", "# Rules for NCCL, from gpuperf coll-sweep, version 3. Use them with:\n");
  CHECK(advise_on(table, {"--out", later}).status == 2);
}

TEST_CASE("adding to Open MPI's rule file keeps what it held") {
  const ScratchDir folder;
  const std::string rules = folder.write("rules", "# mine\n2\n2 1\n2 1 # from two ranks\n0 3 0 0\n6 1\n1 1\n0 2 0 0\n");
  const auto add = [&](std::string_view collective, std::string_view algorithm) {
    CHECK(advise_on(halving_table(collective, "algorithm", algorithm), {"--backend", "mpi", "--out", rules}).status ==
          0);
    std::string text = read_text(rules);
    return text.replace(text.find(rules), rules.size(), "PATH");
  };
  add("all_reduce", "rabenseifner");
  const std::string both = add("all_gather", "ring");
  check_golden("coll/mpi-rules.conf", both);
  CHECK(add("all_gather", "ring") == both);
}

}  // namespace gpuperf::test
