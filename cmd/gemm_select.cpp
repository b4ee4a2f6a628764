#include <fmt/format.h>

#include "device/device_facts.hpp"
#include "gemm/problem_columns.hpp"
#include "gemm/problem_fields.hpp"
#include "gemm/select/library_file.hpp"
#include "output.hpp"

namespace gpuperf::cmd {
namespace {

struct GemmSelectFlags {
  std::filesystem::path library;
  std::string problem;
  OutputFlags output;
};

ExitStatus run_gemm_select(const GemmSelectFlags& flags) {
  const gemm::Problem problem = gemm::parse_problem(flags.problem);
  const gemm::LibraryFile library = gemm::read_library(flags.library);
  const gemm::LibraryEntry* entry = gemm::find_entry(library, problem);
  results::Table table{.title = "gemm-select for " + describe(library.device),
                       .columns = gemm::problem_columns(std::array{problem})};
  table.columns.insert(table.columns.end(), {{"kernel"}, {"match"}});
  auto& row = table.rows.emplace_back(gemm::problem_cells(problem));
  row.emplace_back(
      gemm::name_of(entry ? entry->kernel : gemm::candidates(problem, library.device, gemm::Math::automatic).at(0)));
  row.emplace_back(entry ? "exact" : "model");
  print_table(flags.output, table);
  return ExitStatus::done;
}

}  // namespace

Action define_gemm_select(CLI::App& command) {
  const auto flags = std::make_shared<GemmSelectFlags>();
  command.description("Choose a GEMM kernel for a problem from a library");
  command.add_option("library", flags->library, "A library from gemm-tune")->required()->type_name("LIBRARY");
  command.add_option("--problem", flags->problem, "As in sgemm,NT,M,N,BATCH,K")->required()->type_name("PROBLEM");
  add_format_flag(command, flags->output);
  return [flags] { return run_gemm_select(*flags); };
}

}  // namespace gpuperf::cmd
