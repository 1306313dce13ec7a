#pragma once

// MINRES, after Paige and Saunders (1975), for a symmetric matrix and a positive definite M. It
// minimises r . M r. q and `old` are the last two Lanczos vectors, at length beta in that norm, and
// y = M q. Rotations make the tridiagonal matrix triangular, and d and u are the last two search
// directions. The residual has a recurrence of its own (Choi, 2006).
//
// An iteration is two steps, and x takes each iteration's step in the next one's first. It reads
// the matrix once and moves 18 vectors, and 4 more with Jacobi.

#include <cmath>
#include <string_view>

#include <refrain/algorithms/solvers/solver.hpp>

namespace refrain {
namespace methods {

/// The MINRES method, for symmetric matrices and positive definite preconditioners. refrain::MINRES
/// is its solver.
struct Minres {
  /// The solver's name in errors.
  static constexpr std::string_view name = "MINRES";
  /// Its label in profiles.
  static constexpr std::string_view label = "minres";
  /// The matrices that it is for.
  static constexpr Matrices matrices = Matrices::any;

  /// @cond
  struct State : Convergence {
    /// alpha and beta are the tridiagonal matrix's last column. `size` is the largest squared norm
    /// of a column, and `diagonal` the largest square of an alpha in this cycle.
    double alpha = 0, beta = 0, size = 0, diagonal = 0;
    /// The last rotation, and what it leaves above the diagonal in the next column.
    double c = 0, s = 0, far = 0, near = 0, phi_bar = 0;
    /// The weights in the statements.
    double per_beta = 0, per_gamma = 0, delta = 0, phi = 0, decay = 0, of_q = 0, of_old = 0;
    bool stepping = false;

    REFRAIN_FUNCTION void begin(double qy) {
      require_positive(qy, SolveStatus::preconditioner_not_positive_definite);
      phi_bar = beta = std::sqrt(qy);
      per_beta = 1 / beta;
      c = -1;
      decay = 1;
      s = far = near = per_gamma = delta = phi = of_old = diagonal = 0;
      stepping = false;
    }

    REFRAIN_FUNCTION void find_alpha(double y_ay, double rr) {
      alpha = y_ay * per_beta;
      of_q = alpha * per_beta;
      if (stepping) count(rr);
      if (beta == 0) restart();  // the Krylov space is exhausted
    }

    REFRAIN_FUNCTION void rotate(double qy) {
      if (beta == 0 || !require_finite(alpha + qy)) return;
      if (qy < 0) return fail(SolveStatus::preconditioner_not_positive_definite);
      const double next = std::sqrt(qy), gamma_bar = s * near - c * alpha;
      size = std::fmax(size, alpha * alpha + qy + (stepping ? beta * beta : 0));
      delta = c * near + s * alpha;
      far = s * next;
      near = -c * next;
      // Relative to r, these are |A r|^2 and r . A r. Were it to go on, x would only grow.
      const double slope = gamma_bar * gamma_bar + near * near, curvature = c * gamma_bar;
      // Where the eigenvalues are paired as + and -, every alpha is 0 and the second says nothing.
      diagonal = std::fmax(diagonal, alpha * alpha);
      const double noise = 16 * epsilon(), nothing = noise * noise * size;
      if (slope <= (diagonal > nothing ? noise * size : nothing) &&
          curvature * curvature <= nothing)
        return fail(SolveStatus::least_squares);
      per_gamma = 1 / std::sqrt(gamma_bar * gamma_bar + qy);
      c = gamma_bar * per_gamma;
      s = next * per_gamma;
      phi = c * phi_bar;
      phi_bar *= s;
      decay = s * s;
      of_old = next * per_beta;
      beta = next;
      per_beta = 1 / beta;
      stepping = true;
    }
  };
  /// @endcond

  /// The steps of a solve.
  template <class System>
  static Step auto program(const System& system) {
    using namespace statements;
    const auto& [a, m, x, r, w] = system.names();
    const Vector<0> q;
    const Vector<1> old;
    const Vector<2> d;
    const Vector<3> u;
    const Vector<4> checked;
    const Preconditioned<System, Vector<0>, Vector<5>> y;
    const Number<&State::per_beta> per_beta;
    const Number<&State::per_gamma> per_gamma;
    const Number<&State::delta> delta;
    const Number<&State::far> far;
    const Number<&State::phi> phi;
    const Number<&State::decay> decay;
    const Number<&State::of_q> of_q;
    const Number<&State::of_old> of_old;

    // clang-format off
    return system.until_converged(checked,
        run_if(starting, system.steps("start",
            r = scale * checked, q = r, old = 0, d = 0, u = 0,
            y = m * q,
            call<&State::begin>(dot(q, y)))),
        repeat_while(iterating, system.steps("minres",
            u = per_gamma * (u - delta * d), swap(u, d),
            x += phi * d,
            r = decay * r - phi * per_gamma * q,
            old = per_beta * (a * y) - of_old * old,
            call<&State::find_alpha>(dot(y, old), dot(r, r)),
            u = per_beta * y - far * u,
            old -= of_q * q, swap(old, q),
            y = m * q,
            call<&State::rotate>(dot(q, y)))));
    // clang-format on
  }
};

}  // namespace methods

/// The MINRES solver, for A x = b with a symmetric operator, which may be indefinite or singular.
///
/// The preconditioner must be positive definite. It holds seven vectors, or eight with a
/// preconditioner. Solver documents its members.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M = NoPreconditioner>
class MINRES : public Solver<methods::Minres, Space, A, M> {
 public:
  using Solver<methods::Minres, Space, A, M>::Solver;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M>
MINRES(Space, A, M, SolveOptions = {}) -> MINRES<Space, A, M>;
template <ExecutionSpace Space, Operator<Space> A>
MINRES(Space, A, SolveOptions = {}) -> MINRES<Space, A>;

}  // namespace refrain
