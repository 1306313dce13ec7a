#pragma once

// Preconditioned conjugate gradients, after Hestenes and Stiefel (1952). r is the residual, p the
// search direction and q = A p. The textbook's loop is entered at its end, so that x takes each
// step while the old p is loaded anyway.
//
// An iteration reads the matrix once and moves 10 vectors, and 2 more with Jacobi. It is three
// steps; where p is twinned it is two, and moves one vector fewer.

#include <string_view>

#include <refrain/algorithms/solvers/solver.hpp>

namespace refrain {
namespace methods {

/// The preconditioned conjugate gradient method, for symmetric positive definite matrices.
/// refrain::ConjugateGradient is its solver.
struct Cg {
  /// The solver's name in errors.
  static constexpr std::string_view name = "ConjugateGradient";
  /// Its label in profiles.
  static constexpr std::string_view label = "cg";
  /// The matrices that it is for.
  static constexpr Matrices matrices = Matrices::positive_definite;

  /// @cond
  struct State : Convergence {
    double rho = 0, beta = 0;
    /// The step along p that x has yet to take.
    double alpha = 0;
    /// p . p, or with a preconditioner M an estimate of it for the inverse of M times p.
    double p_squared = 0;

    REFRAIN_FUNCTION void begin(double rz) {
      require_positive(rz, SolveStatus::preconditioner_not_positive_definite);
      if (resumed()) return;
      rho = rz;
      beta = p_squared = 0;
    }

    /// After a breakdown alpha is 0, which leaves x alone.
    REFRAIN_FUNCTION void find_alpha(double pq) {
      alpha = rho / pq;
      if (!require_positive(pq, SolveStatus::matrix_not_positive_definite)) alpha = 0;
    }

    REFRAIN_FUNCTION void find_beta(double rr, double rz) {
      if (!running()) return;
      if (!require_finite(rr)) {
        alpha = 0;
        return;
      }
      p_squared = residual_squared() + beta * beta * p_squared;
      foresee({.residual = rr, .length = alpha * alpha * p_squared, .unit = alpha * alpha});
      count(rr);
      beta = rz / rho;
      rho = rz;
      if (running()) require_positive(rz, SolveStatus::preconditioner_not_positive_definite);
    }

    REFRAIN_FUNCTION void settle() {
      alpha = 0;
      moved();
    }
  };
  /// @endcond

  /// The steps of a solve.
  template <class System>
  static Step auto program(const System& system) {
    using namespace statements;
    const auto& [a, m, x, r, w] = system.names();
    const Twinned<0, System::merges> p;
    const Vector<1> q;
    // z takes the place of q, which is spent by then, unless a product reads z while it writes q.
    const Preconditioned<System, Residual, Vector<System::merges ? 2 : 1>> z;
    const Number<&State::alpha> alpha;
    const Number<&State::beta> beta;

    // clang-format off
    return system.until_converged(q,
        system.steps("start",
            r = select(starting, scale * q, r),
            p = select(starting, 0, p),
            z = m * r,
            call<&State::begin>(dot(r, z))),
        repeat_while(iterating, system.steps("cg",
            x += alpha * p,
            p = z + beta * p,
            q = a * p,
            call<&State::find_alpha>(dot(p, q)),
            r -= alpha * q,
            z = m * r,
            call<&State::find_beta>(dot(r, r), dot(r, z)))),
        run_if(alpha, system.steps("last step",
            x += alpha * p,
            call<&State::settle>())));
    // clang-format on
  }
};

}  // namespace methods

/// The conjugate gradient solver, for A x = b with a symmetric positive definite operator.
///
/// It holds four to six vectors. Solver documents its members.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M = NoPreconditioner>
class ConjugateGradient : public Solver<methods::Cg, Space, A, M> {
 public:
  using Solver<methods::Cg, Space, A, M>::Solver;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M>
ConjugateGradient(Space, A, M, SolveOptions = {}) -> ConjugateGradient<Space, A, M>;
template <ExecutionSpace Space, Operator<Space> A>
ConjugateGradient(Space, A, SolveOptions = {}) -> ConjugateGradient<Space, A>;

}  // namespace refrain
