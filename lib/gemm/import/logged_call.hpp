#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "gemm/import/workload_builder.hpp"
#include "gemm/problem/fields.hpp"

namespace gpuperf::gemm {

/// One call from a BLAS library's log, as named arguments. The logs name much the same arguments, so each format's
/// reader only collects them, and their meaning is worked out here.
class LoggedCall {
 public:
  explicit LoggedCall(InputPlace place) : place_(place) {}

  /// Letter case and underscores in a name do not count. The names are rocblas-bench's, with `function`, `calls`,
  /// and `a` to `d` for addresses.
  void set(std::string_view name, std::string_view value);
  void set_default(std::string_view name, std::string_view value);
  /// Empty if it was not logged. Here a name is in lower case and has no underscores.
  std::string_view get(std::string_view name) const;
  bool has(std::string_view name) const { return !get(name).empty(); }
  /// Whether it was logged as anything but off, as in 0, false or none.
  bool is_on(std::string_view name) const;

  bool is_of_a_product_function() const;
  /// Of `transa` or `transb`. Throws InputError if the value names no operation.
  char operation(std::string_view name) const;
  bool transposes(std::string_view name) const { return operation(name) != 'N'; }
  /// Of `alpha` or `beta`. A problem's scalars are real, so one with an imaginary part is given by its modulus.
  std::string scalar(std::string_view name) const;
  /// The same for the records that two logs make of one call.
  std::string shape() const;

  /// Adds it as a problem, or as left out if it is anything but a valid product that gpuperf can run.
  /// Throws InputError, with only a cause, if it is incomplete.
  Tally add_to(WorkloadBuilder& workload) const;

 private:
  std::int64_t call_count() const;
  std::string why_left_out() const;
  bool has_device_scalars() const;
  std::int32_t alignment_bytes() const;
  /// For one that the log lacks. Empty for the default.
  std::string assumed_scalar(Field field, WorkloadBuilder& workload) const;
  ProblemFields fields(WorkloadBuilder& workload) const;

  InputPlace place_;
  std::map<std::string, std::string, std::less<>> arguments_;
};

}  // namespace gpuperf::gemm
