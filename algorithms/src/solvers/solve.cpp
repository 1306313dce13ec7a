#include <algorithm>
#include <cmath>

#include <refrain/algorithms/solvers/batch_solver.hpp>
#include <refrain/algorithms/solvers/convergence.hpp>
#include <refrain/algorithms/sparse/detail/csr_checks.hpp>
#include <refrain/core/base/error.hpp>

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
    case SolveStatus::least_squares: return "least_squares";
    case SolveStatus::count_not_called: return "count_not_called";
  }
  return "unknown";
}

namespace {

double tolerance(std::string_view solver, const std::string& name, double value) {
  if (!is_finite(value) || value < 0)
    detail::fail(solver, {}, name, " must be finite and at least 0, not ", value);
  return value;
}

}  // namespace

detail::StoppingRule::StoppingRule(const Setting& setting, const SolveOptions& options, Index rows)
    : epsilon_(setting.epsilon),
      rtol_(tolerance(setting.solver, "rtol", options.rtol)),
      goal_(tolerance(setting.solver, "atol", options.atol)),
      least_squared_(
          std::ldexp(1 / (epsilon_ * epsilon_), -2 * std::min(setting.largest_exponent, 450))),
      root_rows_(std::sqrt(static_cast<double>(rows))),
      root_epsilon_(std::sqrt(epsilon_)),
      limit_(options.max_iterations.value_or(10 * rows)),
      largest_exponent_(setting.largest_exponent),
      definite_(setting.matrices == Matrices::positive_definite),
      may_weigh_(setting.diagonal_preconditioner),
      limit_given_(options.max_iterations.has_value()) {
  if (options.rtol == default_rtol) {
    const bool single = epsilon_ > 1e-8;
    rtol_ = single ? 1e-5 : 1e-8;
    second_rtol_ = single ? root_epsilon_ : 0;
  }
  detail::in_range(setting.solver, {}, "max_iterations", limit_, 0);
}

namespace detail {

std::string describe_unread(const SolveResult& result) {
  return words(
      "an enqueued solve ended as ", to_string(result.status), " after ", result.iterations,
      " iterations, with a relative residual of ", result.relative_residual,
      "; to handle a failure yourself, call result before other waits, or tolerate_failures");
}

std::string describe_unread_system(const FailedSystem& failed) {
  return words("the enqueued solve of system ", failed.number, " ended as ",
               to_string(failed.result.status), " after ", failed.result.iterations,
               " iterations; to handle failures yourself, call results before other waits, or "
               "tolerate_failures");
}

Index rows_of_each(std::string_view solver, Index rows, Index systems) {
  if (systems < 0 || rows < 0 || (systems == 0 ? rows : rows % systems) != 0)
    fail(solver, {}, "the operator's ", rows, " rows cannot be those of ", systems,
         " systems of one size; rows() counts those of all");
  if (rows > max_csr_size)
    fail(solver, {}, "a batch has at most ", max_csr_size, " rows in all, not ", rows);
  return systems == 0 ? 0 : rows / systems;
}

void check_columns(std::string_view solver, Index rows, Index systems, const Footprint& b,
                   const Footprint& x) {
  for (const Footprint* given : {&b, &x})
    if (given->extents[1] != systems || (systems > 0 && given->extents[0] != rows))
      fail(solver, {}, "the batch has ", systems, " systems of ", rows, " rows, which need ", rows,
           " x ", systems, " elements, but ", in_quotes(given->label), " holds ", given->shape());
  if (overlap(b, x))
    fail(solver, {}, in_quotes(b.label), " and ", in_quotes(x.label), " share memory");
  for (int k = 0; k < 2; ++k)
    if (x.extents[k] > 1 && x.strides[k] == 0 && x.size > 0)
      fail(solver, {}, "several elements of ", in_quotes(x.label), " are in one place");
}

SolveResult last_result(std::string_view solver, const SolveReport& report) {
  if (report.solves == 0)
    fail(solver, {}, "there is no result yet; call enqueue, or launch the recording that holds it");
  return report.last;
}

}  // namespace detail
}  // namespace refrain
