#include <cmath>

#include <refrain/algorithms/convergence.hpp>
#include <refrain/algorithms/solver.hpp>
#include <refrain/core/error.hpp>

namespace refrain {

std::string_view to_string(SolveStatus status) {
  switch (status) {
    case SolveStatus::not_run: return "not_run";
    case SolveStatus::converged: return "converged";
    case SolveStatus::iteration_limit: return "iteration_limit";
    case SolveStatus::stagnated: return "stagnated";
    case SolveStatus::matrix_not_positive_definite: return "matrix_not_positive_definite";
    case SolveStatus::preconditioner_not_positive_definite:
      return "preconditioner_not_positive_definite";
    case SolveStatus::non_finite: return "non_finite";
    case SolveStatus::breakdown: return "breakdown";
    case SolveStatus::cancelled: return "cancelled";
  }
  return "unknown";
}

namespace detail {
namespace {

double tolerance(std::string_view solver, const std::string& name, double value) {
  if (!std::isfinite(value) || value < 0)
    fail(solver, {}, name + " must be finite and at least 0, not " + to_text(value));
  return value;
}

}  // namespace

Convergence::Convergence(std::string_view solver, const SolveOptions& options, Index rows,
                         double epsilon, int largest_exponent)
    : rtol_(tolerance(solver, "rtol", options.rtol)),
      atol_(tolerance(solver, "atol", options.atol)),
      epsilon_(epsilon),
      limit_(options.max_iterations.value_or(10 * rows)),
      largest_exponent_(largest_exponent) {
  if (limit_ < 0)
    detail::fail(solver, {}, "max_iterations must be at least 0, not " + std::to_string(limit_));
}

void check_preconditioner_rows(std::string_view solver, Index rows, Index preconditioner_rows) {
  if (preconditioner_rows != rows)
    fail(solver, {},
         "the matrix has " + std::to_string(rows) + " rows but the preconditioner has " +
             std::to_string(preconditioner_rows));
}

SolveResult last_result(std::string_view solver, const SolveReport& report) {
  if (report.solves == 0)
    fail(solver, {}, "there is no result yet; call enqueue, or launch the recording that holds it");
  return report.last;
}

Index checked_interval(std::string_view algorithm, Index every) {
  if (every < 1)
    fail(algorithm, {}, "the monitor's every must be at least 1, not " + std::to_string(every));
  return every;
}

}  // namespace detail
}  // namespace refrain
