#pragma once

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace refrain::cli {

/// How many ranks mpirun or srun has started, as the environment tells. It is 1 without a launcher,
/// and with REFRAIN_NO_MPI=1.
inline long launched_ranks() {
  const auto value_of = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  if (std::string_view(value_of("REFRAIN_NO_MPI")) == "1") return 1;
  const bool by_srun = *value_of("PMIX_RANK") != '\0';
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", by_srun ? "SLURM_STEP_NUM_TASKS" : ""})
    if (*value_of(name) != '\0') return std::max(1L, std::strtol(value_of(name), nullptr, 10));
  return 1;
}

}  // namespace refrain::cli
