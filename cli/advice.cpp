#include "advice.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>

#include "matrix_facts.hpp"

namespace refrain::cli {
namespace {

/// Why the system has no solution, if a glance shows it.
std::optional<std::string> plain_singularity(const System& system, Index column) {
  const HostMatrix& a = system.a;
  bool rows_cancel = a.rows > 0;
  double b_sum = 0, b_size = 0;
  for (Index i = 0; i < a.rows; ++i) {
    double sum = 0, size = 0;
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      sum += a.values[k], size += std::fabs(a.values[k]);
    const double b = system.b[column][i];
    if (size == 0 && b != 0)
      return "row " + std::to_string(i + 1) +
             " of the file is all zeros and b is not, so there is no solution";
    rows_cancel = rows_cancel && std::isfinite(size) && std::fabs(sum) <= 1e-14 * size;
    b_sum += b, b_size += std::fabs(b);
  }
  if (!rows_cancel || (system.structure.symmetric && std::fabs(b_sum) <= 1e-12 * b_size)) return {};
  return "every row adds up to 0, so the matrix is singular: fix one unknown, or if it is "
         "symmetric make b add up to 0";
}

/// Whether it has entries on just one side of its diagonal.
bool is_triangular(const HostMatrix& a) {
  bool below = false, above = false;
  for (Index i = 0; i < a.rows && !(below && above); ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      below = below || (a.values[k] != 0 && a.column_indices[k] < i);
      above = above || (a.values[k] != 0 && a.column_indices[k] > i);
    }
  return below != above;
}

constexpr const char* triangle =
    "the matrix is triangular: if the file holds half of a symmetric matrix, change \"general\" to "
    "\"symmetric\" in its first line";

/// Whether the method needs a symmetry that the matrix lacks, beyond rounding.
bool lacks_symmetry(const Method& method, const System& system) {
  return (method.solver == "cg" || method.solver == "minres") && !system.structure.symmetric;
}

/// The largest magnitude on the diagonal over the least that is not 0.
double diagonal_spread(const HostMatrix& a) {
  double least = INFINITY, most = 0;
  for (Index i = 0; i < a.rows; ++i)
    if (const double size = std::fabs(entry(a, i, i)); size > 0)
      least = std::min(least, size), most = std::max(most, size);
  return most / least;
}

/// Why the scale of the rows has kept the solve from converging, if it has.
std::optional<std::string> bad_scaling(const Finished& method, const HostMatrix& a) {
  const SolveResult& result = method.result;
  const bool hidden = result.status == SolveStatus::badly_scaled ||
                      result.weighted_residual > 2 * result.relative_residual;
  if (!hidden && (method.preconditioner != "none" || diagonal_spread(a) < 1e8)) return {};
  std::ostringstream text;
  text.precision(2);
  text << "the rows differ in scale, and the small ones are not solved: weighted by scale, the "
          "residual is "
       << result.weighted_residual << "; ";
  if (zero_diagonals(a) > 0)
    text << "divide each row by its largest entry";
  else if (method.preconditioner == "none")
    text << "use --precond jacobi";
  else
    text << (result.status == SolveStatus::iteration_limit ? "raise --max-iterations"
                                                           : "raise --rtol");
  return text.str();
}

std::string other_preconditioners(const Attempt& method) {
  if (method.preconditioner == "jacobi") return "block-jacobi, chebyshev or multigrid";
  if (method.preconditioner == "multigrid") return "jacobi or block-jacobi";
  return "jacobi or multigrid";
}

}  // namespace

std::optional<std::string> warning(const Method& method, const System& system) {
  if (is_triangular(system.a)) return triangle;
  if (lacks_symmetry(method, system))
    return method.solver + " needs a symmetric matrix, and this is not; leave out --solver";
  return {};
}

std::string advice(const Outcome& outcome, const Method& method, const System& system,
                   Index column) {
  const HostMatrix& a = system.a;
  const Finished& chosen = outcome.chosen;
  const SolveStatus status = chosen.result.status;
  if (status == SolveStatus::not_run) return outcome.obstacle;
  if (status == SolveStatus::cancelled) return "it was interrupted";
  if (lacks_symmetry(method, system))
    return is_triangular(a) ? triangle : "the matrix is not symmetric: leave out --solver";
  const auto singularity = plain_singularity(system, column);
  if (status == SolveStatus::least_squares)
    return singularity.value_or(
               "to within rounding the matrix is singular, and b is not in its range") +
           "; x is a least-squares solution" +
           (chosen.preconditioner == "none" ? "" : ", in the norm of the preconditioner") +
           (singularity ? "" : ". If the matrix is only badly scaled, use a direct solver");
  if (singularity) return *singularity;
  const bool cut_short = method.options.max_iterations == chosen.result.iterations;
  if (method.solver == "auto" && !cut_short && status != SolveStatus::non_finite) {
    const char* const flag = status == SolveStatus::iteration_limit ? "raise --max-iterations, or "
                                                                    : "raise --rtol, or ";
    return std::string("every solver that suits the matrix has failed, so ") +
           (chosen.result.relative_residual < 1e-3 ? flag : "") + "use a direct solver";
  }
  const bool ran_its_course = status != SolveStatus::non_finite &&
                              status != SolveStatus::matrix_not_positive_definite &&
                              status != SolveStatus::preconditioner_not_positive_definite;
  if (const auto scaling = bad_scaling(chosen, a); scaling && ran_its_course) return *scaling;

  const Index zeros = zero_diagonals(a);
  const std::string remedy =
      zeros == 0 ? "try --precond " + other_preconditioners(chosen)
                 : "with " + std::to_string(zeros) +
                       " zeros on its diagonal, the matrix may need a direct solver";
  switch (status) {
    case SolveStatus::non_finite: return "the numbers overflowed: scale the system";
    case SolveStatus::iteration_limit:
      return "the iterations ran out: raise --max-iterations; or " + remedy;
    case SolveStatus::stagnated:
      return "rounding keeps the true residual above the tolerance, or the matrix is singular: "
             "raise --rtol";
    case SolveStatus::breakdown:
      return std::string(chosen.solver == "cg"
                             ? "it diverged: "
                             : "it diverged, or broke down and restarts did not help: ") +
             (chosen.preconditioner == "chebyshev"
                  ? "chebyshev needs eigenvalues near the positive real axis; "
                  : "the matrix may be singular, or too hard for this method; ") +
             remedy;
    default:  // each preconditioner is positive definite if the matrix is
      return chosen.solver == "cg"
                 ? "the matrix is not positive definite, which CG needs: leave out --solver"
                 : "MINRES needs a positive definite preconditioner: leave out --precond";
  }
}

}  // namespace refrain::cli
