#pragma once

#include <refrain/algorithms/bicgstab_program.hpp>
#include <refrain/algorithms/solver.hpp>

namespace refrain {

/// Solves A x = b for an operator that need not be symmetric, with the stopping test in the space's
/// memory. It owns a workspace of six vectors, or eight with a preconditioner, and shares the
/// operators' Views. Its members are described in <refrain/algorithms/solver.hpp>.
template <ExecutionSpace Space, Operator<Space> A,
          detail::PreconditionerFor<A, Space> M = NoPreconditioner>
class BiCGStab : public detail::Solver<detail::bicgstab::Method, Space, A, M> {
 public:
  using detail::Solver<detail::bicgstab::Method, Space, A, M>::Solver;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, Operator<Space> A, detail::PreconditionerFor<A, Space> M>
BiCGStab(Space, A, M, SolveOptions = {}) -> BiCGStab<Space, A, M>;
template <ExecutionSpace Space, Operator<Space> A>
BiCGStab(Space, A, SolveOptions = {}) -> BiCGStab<Space, A>;

}  // namespace refrain
