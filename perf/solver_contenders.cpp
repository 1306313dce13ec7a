#include "../examples/laplacian.hpp"
#include "instances.hpp"
#include "refrain_contender.hpp"
#include "solvers.hpp"
#include "timing.hpp"

namespace refrain::perf {
namespace {

template <template <class, class, class> class Solver, class MakePreconditioner>
Solution time_solution(const Problem& problem, double seconds, const MakePreconditioner& make) {
  const CudaGraph space;
  const SparseMatrix a(space, problem.a);
  const auto b = detail::upload<double>(space, "b", problem.b);
  const View<double*, CudaMemory> x(space, "x", a.rows());
  const auto clear = [&] {
    deep_copy(space, x, 0.0);
    space.fence();
  };
  using Ready = Solver<CudaGraph, SparseMatrix<double, CudaMemory>, decltype(make(space, a))>;
  Solution solution;
  solution.microseconds = median_microseconds(
      seconds, clear, [&] { solution.result = Ready(space, a, make(space, a)).solve(b, x); });
  return solution;
}

template <template <class, class, class> class Solver>
Solution time_solution(const Problem& problem, std::string_view preconditioner, double seconds) {
  using Matrix = SparseMatrix<double, CudaMemory>;
  const auto with = [&](const auto& make) { return time_solution<Solver>(problem, seconds, make); };
  if (preconditioner == "jacobi")
    return with([](const CudaGraph& space, const Matrix& a) { return Jacobi(space, a); });
  if (preconditioner == "block-jacobi")
    return with([](const CudaGraph& space, const Matrix& a) { return BlockJacobi(space, a); });
  if (preconditioner == "chebyshev")
    return with([](const CudaGraph& space, const Matrix& a) { return Chebyshev(space, a); });
  return with([](const CudaGraph&, const Matrix&) { return NoPreconditioner{}; });
}

}  // namespace

Solution time_solution(const Problem& problem, std::string_view preconditioner, double seconds) {
  return problem.method == Method::jacobi_bicgstab
             ? time_solution<BiCGStab>(problem, preconditioner, seconds)
             : time_solution<ConjugateGradient>(problem, preconditioner, seconds);
}

std::unique_ptr<Contender> refrain_sparse(const Problem& problem) {
  const CudaGraph space;
  const SparseMatrix a(space, problem.a);
  if (problem.method == Method::cg) return refrain_on(space, ConjugateGradient(space, a), problem);
  if (problem.method == Method::minres) return refrain_on(space, MINRES(space, a), problem);
  if (problem.method == Method::gmres) return refrain_on(space, GMRES(space, a), problem);
  const Jacobi m(space, a);
  if (problem.method == Method::jacobi_cg)
    return refrain_on(space, ConjugateGradient(space, a, m), problem);
  return refrain_on(space, BiCGStab(space, a, m), problem);
}

std::unique_ptr<Contender> refrain_matrix_free(const Problem& problem) {
  const CudaGraph space;
  const example::Laplacian2d a{static_cast<int>(std::lround(std::sqrt(problem.a.rows)))};
  return refrain_on(space, ConjugateGradient(space, a), problem);
}

}  // namespace refrain::perf
