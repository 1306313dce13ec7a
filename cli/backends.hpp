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

/// One rank's compressed rows, with the columns of the whole matrix, and its entries of b and x.
struct Part {
  std::vector<Index> offsets = {}, columns = {};
  std::vector<double> values = {}, b = {}, x = {};
};

/// A x = b, with the guess in x.
struct System {
  Index rows = 0, nonzeros = 0;
  /// Among several ranks only the leader has these, and only if the matrix is from a file.
  HostMatrix a = {};
  std::vector<double> b = {}, x = {};
  /// Among several ranks, what this one works on.
  Part part = {};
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
  /// Leaves the answer in place of the guess.
  Outcome (*solve)(System& system, const Method& method, std::string_view lowering,
                   Watcher& watcher) = nullptr;
  Optimum (*optimize)(const Search& search, std::string_view lowering, Watcher& watcher) = nullptr;
};

/// Each program has its own of these, in files that go to the compilers that they need.
Backend cuda_graph_backend();
Backend cuda_backend();
Backend openmp_backend();
Backend kokkos_backend();
Backend checked_backend();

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
