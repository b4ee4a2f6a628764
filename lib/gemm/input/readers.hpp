#pragma once

// One reader for each kind of file. Each `is_` function looks only at how the text starts or at words in it.

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "base/config_node.hpp"
#include "gemm/input/workload_builder.hpp"

namespace gpuperf::gemm {

bool is_problem_csv(std::string_view text);
void read_problem_csv(std::string_view text, const std::string& file, WorkloadBuilder& workload);

/// The keys of a preset that are gemm-tune's settings, and no part of its problems.
inline constexpr std::array<std::string_view, 6> tuning_setting_keys = {"device", "budget",     "space",
                                                                        "math",   "candidates", "patience"};
bool is_tuning_setting(const ConfigNode& entry);

bool is_problem_preset(std::string_view text);
void read_problem_preset(const ConfigNode& preset, WorkloadBuilder& workload);

bool is_blas_log(std::string_view text);
void read_blas_log(std::string_view text, const std::string& file, WorkloadBuilder& workload);

bool is_tunable_op_csv(std::string_view text);
void read_tunable_op_csv(std::string_view text, const std::string& file, WorkloadBuilder& workload);

bool is_tensile_config(std::string_view text);
bool is_tensile_size_list(std::string_view text);

/// A config in the alternate layout keeps its sizes in other files, so it can be read only once those are known.
class TensileReader {
 public:
  explicit TensileReader(WorkloadBuilder& workload) : workload_(workload) {}

  void read_config(std::string_view text, const std::string& file);
  void read_size_list(std::string_view text, const std::string& file);
  /// Gives every config in the alternate layout the sizes of every list.
  void finish();

 private:
  WorkloadBuilder& workload_;
  std::vector<ConfigNode> configs_without_sizes_;
  std::vector<ConfigNode> listed_sizes_;
};

}  // namespace gpuperf::gemm
