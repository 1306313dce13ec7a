#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <refrain/algorithms/host_matrix.hpp>
#include <refrain/algorithms/solve.hpp>
#include <refrain/algorithms/standard_functions.hpp>
#include <refrain/algorithms/swarm_options.hpp>
#include <refrain/algorithms/swarm_result.hpp>
#include <refrain/core/plan.hpp>
#include <refrain/core/space.hpp>

#include "watcher.hpp"

namespace refrain::cli {

/// A x = b, with the guess in x.
struct System {
  HostMatrix a;
  std::vector<double> b, x;
};

/// How to solve, in the words of the command line.
struct Method {
  std::string solver = "cg";
  std::string preconditioner = "jacobi";
  std::string product = "native";
  SolveOptions options;
};

struct Outcome {
  SolveResult result;
  Plan plan;
  double setup_seconds;
  double solve_seconds;
  /// Whether x is an earlier iterate than the last, and whether the last was far worse.
  bool went_back, diverged;
};

/// A function to minimise, and the swarm to do it.
struct Search {
  detail::standard::Function function;
  SwarmOptions<double> options;
};

struct Optimum {
  SwarmResult<double> result;
  Plan plan;
  double solve_seconds;
};

/// A backend chosen at run time.
struct Backend {
  std::string_view name;
  Availability (*available)();
  /// Leaves the answer in `system.x`.
  Outcome (*solve)(System& system, const Method& method, std::string_view lowering,
                   Watcher& watcher) = nullptr;
  Optimum (*optimize)(const Search& search, std::string_view lowering, Watcher& watcher) = nullptr;
};

/// Where to run, in the words of the command line.
struct Placement {
  std::optional<std::string> backend;
  std::string lowering = "automatic";
};

/// Every backend, built or not, in the order of preference. OpenMP can always run.
std::span<const Backend> backends();

/// The backend asked for, or else the fastest that works. Throws if it cannot run.
const Backend& choose_backend(const Placement& placement);

}  // namespace refrain::cli
