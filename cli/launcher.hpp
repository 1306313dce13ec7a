#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

namespace refrain::cli {

/// What the environment tells of a launcher such as mpirun or srun.
struct Launch {
  /// How many ranks there are at least. Some launchers tell only a rank's own number.
  long ranks = 1;
  /// Whether there may be more.
  bool open_ended = false;

  bool may_have_others() const { return ranks > 1 || open_ended; }
  std::string text() const {
    return open_ended ? "this is rank " + std::to_string(ranks - 1) + " of a launcher's"
                      : std::to_string(ranks) + " ranks were launched";
  }
};

/// There is one rank without a launcher, and with REFRAIN_NO_MPI=1.
inline Launch launch() {
  const auto number = [](const char* name) -> std::optional<long> {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return std::strtol(value, nullptr, 10);
  };
  if (number("REFRAIN_NO_MPI") == 1) return {};
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                           number("PMIX_RANK") ? "SLURM_STEP_NUM_TASKS" : ""})
    if (const std::optional<long> size = number(name)) return {std::max(1L, *size)};
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE",
                           "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK"})
    if (const std::optional<long> rank = number(name)) return {std::max(1L, *rank + 1), true};
  return {};
}

}  // namespace refrain::cli
