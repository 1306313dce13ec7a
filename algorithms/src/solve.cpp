#include <algorithm>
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
    case SolveStatus::badly_scaled: return "badly_scaled";
    case SolveStatus::invalid_tolerance: return "invalid_tolerance";
  }
  return "unknown";
}

namespace detail {
namespace {

double tolerance(std::string_view solver, const std::string& name, double value) {
  if (!is_finite(value) || value < 0)
    fail(solver, {}, name + " must be finite and at least 0, not " + to_text(value));
  return value;
}

}  // namespace

Convergence::Convergence(std::string_view solver, Matrices matrices, const SolveOptions& options,
                         Index rows, double epsilon, int largest_exponent)
    : epsilon_(epsilon),
      rtol_(tolerance(solver, "rtol", options.rtol)),
      goal_(tolerance(solver, "atol", options.atol)),
      least_squared_(std::ldexp(1 / (epsilon * epsilon), -2 * std::min(largest_exponent, 450))),
      root_rows_(std::sqrt(static_cast<double>(rows))),
      root_epsilon_(std::sqrt(epsilon)),
      limit_(options.max_iterations.value_or(10 * rows)),
      largest_exponent_(largest_exponent),
      definite_(matrices == Matrices::positive_definite),
      limit_given_(options.max_iterations.has_value()) {
  if (options.rtol == default_rtol) {
    const bool single = epsilon > 1e-8;
    rtol_ = single ? 1e-5 : 1e-8;
    second_rtol_ = single ? root_epsilon_ : 0;
  }
  if (limit_ < 0)
    detail::fail(solver, {}, "max_iterations must be at least 0, not " + std::to_string(limit_));
}

void check_preconditioner_rows(std::string_view solver, Index rows, Index preconditioner_rows) {
  if (preconditioner_rows != rows)
    fail(solver, {},
         "the matrix has " + std::to_string(rows) + " rows but the preconditioner has " +
             std::to_string(preconditioner_rows));
}

void check_spacing(std::string_view solver, const Footprint& x) {
  if (x.size > 1 && x.strides[0] == 0)
    fail(solver, {}, "the elements of " + in_quotes(x.label) + " are all in one place");
}

std::string describe_unread(const SolveResult& result) {
  return "an enqueued solve ended as " + std::string(to_string(result.status)) + " after " +
         std::to_string(result.iterations) + " iterations, with a relative residual of " +
         to_text(result.relative_residual) +
         "; to handle a failure yourself, call result before other waits, or take the report";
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
