#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <refrain/algorithms/host_matrix.hpp>
#include <refrain/algorithms/solve.hpp>
#include <refrain/core/plan.hpp>
#include <refrain/core/space.hpp>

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
  std::string lowering = "automatic";
  SolveOptions options;
};

struct Outcome {
  SolveResult result;
  Plan plan;
  double setup_seconds;
  double solve_seconds;
};

/// A backend chosen at run time.
struct Backend {
  std::string_view name;
  Availability (*available)();
  /// Leaves the answer in `system.x`.
  Outcome (*solve)(System& system, const Method& method);
};

/// Every backend, built or not, fastest first. The last can always run.
std::span<const Backend> backends();

}  // namespace refrain::cli
