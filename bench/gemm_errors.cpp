// Usage: gemm_errors LIBRARY
// The error of each of a library's kernels and of the vendor's against float64, on signed and on all-positive data.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gemm/problem_text.hpp"
#include "gemm/select/library_file.hpp"
#include "gemm/tune/referee.hpp"
#include "stats/summary.hpp"

namespace {

using namespace gpuperf;
using namespace gpuperf::gemm;

struct Errors {
  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<double> ratios;
};

void report_errors(const LibraryFile& library) {
  Referee referee(find_device(std::nullopt));
  const auto vendor = open_vendor_blas(referee.testbed().device);
  if (!vendor) throw MachineError("needs a GPU and its vendor's BLAS");
  std::map<std::pair<Type, DataKind>, Errors> groups;
  for (const LibraryEntry& entry : library.entries) {
    for (const DataKind kind : {DataKind::signed_random, DataKind::positive_random}) {
      Checker checker(referee.testbed(), entry.problem, kind);
      const Verdict ours = checker.check(*referee.prepare(entry.kernel, checker.problem()));
      const auto call = vendor->prepare(checker.problem());
      const Verdict theirs = call ? checker.check_roughly(*call) : Verdict{"has no such call"};
      const double ratio = ours.relative_rms_error / theirs.relative_rms_error;
      if (!ours.passed() || !theirs.passed() || (ratio > 1.05 && entry.problem.type == Type::sgemm)) {
        fmt::print("{} {}, {} data: ours {:.2e} {}, the vendor's {:.2e} {}\n", to_string(entry.problem), name_of(entry.kernel), name_of(kind),
                   ours.relative_rms_error, ours.failure, theirs.relative_rms_error, theirs.failure);
      }
      if (ours.relative_rms_error == 0 || theirs.relative_rms_error == 0) continue;
      Errors& errors = groups[{entry.problem.type, kind}];
      errors.ours.push_back(ours.relative_rms_error);
      errors.theirs.push_back(theirs.relative_rms_error);
      errors.ratios.push_back(ratio);
    }
  }
  for (const auto& [group, errors] : groups) {
    fmt::print("{}, {} data, {} problems: relative RMS error {:.2e} against {:.2e} (geometric means); largest ratio {:.2f}\n",
               name_of(group.first), name_of(group.second), errors.ours.size(), stats::geometric_mean(errors.ours),
               stats::geometric_mean(errors.theirs), std::ranges::max(errors.ratios));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw InputError("usage: gemm_errors LIBRARY");
  report_errors(read_library(argv[1]));
  return 0;
} catch (const std::exception& error) {
  std::fputs((std::string(error.what()) + "\n").c_str(), stderr);
  return 1;
}
