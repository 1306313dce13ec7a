#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backends.hpp"

namespace refrain::cli {

enum class Exit : std::uint8_t { done = 0, not_converged = 1, bad_input = 2, unreported = 3 };

struct SolveArguments {
  std::string matrix;
  std::optional<std::string> rhs, guess, near_null, out, history;
  Method method;
  Placement placement;
  bool json = false;
};

struct OptimizeArguments {
  std::string function;
  int dimensions = 10;
  std::string topology = "global";
  std::optional<std::string> history;
  /// The bounds and the topology are not set.
  SwarmOptions<double> options;
  Placement placement;
  bool json = false;
};

struct InfoArguments {
  std::optional<std::string> matrix;
  bool json = false;
};

/// Each prints its report, or throws the cause of Exit::bad_input.
Exit solve(const SolveArguments& arguments);
Exit optimize(const OptimizeArguments& arguments);
Exit info(const InfoArguments& arguments);

}  // namespace refrain::cli
