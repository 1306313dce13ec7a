#pragma once

#include <string_view>

#include <refrain/algorithms/solvers/solve.hpp>

#include "contender.hpp"

namespace refrain::perf {

/// A solve to the default tolerance.
struct Solution {
  SolveResult result{};
  /// With the making of the preconditioner, the solver and its graph.
  double microseconds = 0;
};

// These run on CudaGraph.

/// By the problem's method, with the preconditioner that the command line calls so.
Solution time_solution(const Problem& problem, std::string_view preconditioner, double seconds);
std::unique_ptr<Contender> refrain_sparse(const Problem& problem);
/// For a `poisson_problem`.
std::unique_ptr<Contender> refrain_matrix_free(const Problem& problem);

}  // namespace refrain::perf
