#include "advice.hpp"

#include <cmath>
#include <optional>

#include "matrix_facts.hpp"

namespace refrain::cli {
namespace {

/// Why the system has no solution, if a glance shows it.
std::optional<std::string> plain_singularity(const System& system) {
  const HostMatrix& a = system.a;
  bool rows_cancel = a.rows > 0;
  double b_sum = 0, b_size = 0;
  for (Index i = 0; i < a.rows; ++i) {
    double sum = 0, size = 0;
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      sum += a.values[k], size += std::fabs(a.values[k]);
    if (size == 0 && system.b[i] != 0)
      return "row " + std::to_string(i + 1) +
             " of the file is all zeros and b is not, so there is no solution";
    rows_cancel = rows_cancel && std::isfinite(size) && std::fabs(sum) <= 1e-14 * size;
    b_sum += system.b[i], b_size += std::fabs(system.b[i]);
  }
  if (!rows_cancel || (is_symmetric(a, 1e-10) && std::fabs(b_sum) <= 1e-12 * b_size)) return {};
  return "every row adds up to 0, so the matrix is singular: fix one unknown, or if it is "
         "symmetric make b add up to 0";
}

bool has_negative_diagonal(const HostMatrix& a) {
  for (Index i = 0; i < a.rows; ++i)
    if (entry(a, i, i) >= 0) return false;
  return true;
}

std::string other_preconditioners(const Method& method) {
  if (method.preconditioner == "none") return "jacobi or block-jacobi";
  if (method.preconditioner == "jacobi") return "block-jacobi or chebyshev";
  return method.preconditioner == "chebyshev" ? "jacobi or block-jacobi" : "jacobi or chebyshev";
}

}  // namespace

bool lacks_symmetry(const Method& method, const HostMatrix& a) {
  return method.solver == "cg" && !is_symmetric(a, 1e-10);
}

std::string advice(const Outcome& outcome, const Method& method, const System& system) {
  const HostMatrix& a = system.a;
  if (outcome.result.status == SolveStatus::cancelled) return "it was interrupted";
  const SolveStatus status = outcome.diverged ? SolveStatus::breakdown : outcome.result.status;
  if (const auto singularity = plain_singularity(system)) return *singularity;
  if (lacks_symmetry(method, a)) return "the matrix is not symmetric: use --solver bicgstab";

  const Index zeros = zero_diagonals(a);
  const std::string remedy =
      zeros == 0 ? "try --precond " + other_preconditioners(method)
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
      return std::string(outcome.diverged || method.solver == "cg"
                             ? "it diverged: "
                             : "it broke down, and restarts did not help: ") +
             (method.preconditioner == "chebyshev"
                  ? "chebyshev needs eigenvalues near the positive real axis; "
                  : "the matrix may be singular, or too hard for this method; ") +
             remedy;
    default:  // each preconditioner is positive definite if the matrix is
      return has_negative_diagonal(a)
                 ? "the matrix is not positive definite, and its diagonal is negative: negate the "
                   "system, or use --solver bicgstab"
                 : "the matrix is not positive definite, which CG needs: use --solver bicgstab";
  }
}

}  // namespace refrain::cli
