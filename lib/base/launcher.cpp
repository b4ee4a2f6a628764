#include "base/launcher.hpp"

#include <cstdint>
#include <cstdlib>
#include <tuple>

#include "base/text.hpp"

namespace gpuperf {

std::optional<std::size_t> number_in_variable(const char* name) {
  const char* text = std::getenv(name);
  return text ? parse_number<std::uint32_t>(text) : std::nullopt;
}

std::optional<LauncherPlace> place_given_by_launcher() {
  // Slurm comes last, since its variables are also there when mpirun runs inside a job.
  for (const auto& [index, count, index_on_host] :
       {std::tuple("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
        std::tuple("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
        std::tuple("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID")}) {
    if (number_in_variable(index) && number_in_variable(count)) {
      return LauncherPlace{*number_in_variable(index), *number_in_variable(count), number_in_variable(index_on_host)};
    }
  }
  return std::nullopt;
}

}  // namespace gpuperf
