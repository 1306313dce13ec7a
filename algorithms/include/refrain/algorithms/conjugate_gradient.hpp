#pragma once

#include <refrain/algorithms/cg_program.hpp>
#include <refrain/algorithms/solver.hpp>

namespace refrain {

/// Solves A x = b for a symmetric positive definite operator, with the stopping test in the
/// space's memory. It owns a workspace of four to six vectors, and shares the operators' Views.
/// Its members are described in <refrain/algorithms/solver.hpp>.
template <ExecutionSpace Space, Operator<Space> A,
          detail::PreconditionerFor<A, Space> M = NoPreconditioner>
class ConjugateGradient : public detail::Solver<detail::cg::Method, Space, A, M> {
 public:
  using detail::Solver<detail::cg::Method, Space, A, M>::Solver;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, Operator<Space> A, detail::PreconditionerFor<A, Space> M>
ConjugateGradient(Space, A, M, SolveOptions = {}) -> ConjugateGradient<Space, A, M>;
template <ExecutionSpace Space, Operator<Space> A>
ConjugateGradient(Space, A, SolveOptions = {}) -> ConjugateGradient<Space, A>;

}  // namespace refrain
