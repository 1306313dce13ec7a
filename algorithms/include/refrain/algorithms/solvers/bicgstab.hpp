#pragma once

// BiCGStab, after van der Vorst (1992), preconditioned from the right so that r is the residual
// itself. p is the search direction, and the residuals are kept orthogonal to a Krylov space of
// `shadow`. The method breaks down if shadow . r or shadow . v vanishes beside the norms of its
// factors. The next cycle then has a pseudo-random shadow.
//
// An iteration is five steps. It reads the matrix twice and moves 20 vectors, or 27 with Jacobi.

#include <cmath>
#include <string_view>

#include <refrain/algorithms/solvers/solver.hpp>

namespace refrain {
namespace methods {

/// The BiCGStab method with right preconditioning, for any square matrix. refrain::BiCGStab is its
/// solver.
struct BiCGStab {
  /// The solver's name in errors.
  static constexpr std::string_view name = "BiCGStab";
  /// Its label in profiles.
  static constexpr std::string_view label = "bicgstab";
  /// The matrices that it is for.
  static constexpr Matrices matrices = Matrices::any;

  /// @cond
  struct State : Convergence {
    /// Where t is nearly orthogonal to r, a tiny omega would make the next rho tiny too, so omega
    /// is computed with at least this cosine. At 0.7, add20 took twice the iterations.
    static constexpr double least_cosine = 1e-3;
    /// rho has broken down when it is this far below its own rounding error. Restarting as soon as
    /// it reached that error made strong convection fail; never restarting doubled add20's
    /// iterations.
    static constexpr double lost = 0x1p-10;
    double rho = 0, alpha = 0, omega = 0, beta = 0, shadow_norm = 0, p_squared = 0;

    REFRAIN_FUNCTION void begin(double shadow_r, double shadow_length, double r_length) {
      rho = balance_weights(r_length) * shadow_r;
      shadow_norm = shadow_length;
      beta = omega = 0;
      if (rho == 0) break_down();
    }

    /// It breaks down if alpha v is so long that r would be lost in its rounding error.
    REFRAIN_FUNCTION void find_alpha(double shadow_v, double v_length, double pp) {
      alpha = rho / shadow_v;
      p_squared = pp;
      if (!require_finite(shadow_v + v_length)) return;
      if (!is_finite(alpha) || std::fabs(alpha) * v_length * epsilon() >= residual()) break_down();
    }

    /// omega is 0 if the half step is all that can be taken, and so is alpha if even that cannot.
    REFRAIN_FUNCTION void find_omega(double tr, double t_length, double rr) {
      omega = 0;
      const bool sound = is_finite(tr + t_length + rr);
      if (running() && !sound && !(is_finite(rr) && is_enough(rr))) fail(SolveStatus::non_finite);
      if (!running()) alpha = 0;
      if (!running() || !sound) return;
      const double half = alpha * alpha * p_squared, along = tr / t_length;
      if (t_length == 0) return foresee({.residual = rr, .length = half, .unit = alpha * alpha});
      omega = std::copysign(std::fmax(std::fabs(along), least_cosine * std::sqrt(rr)), along) /
              t_length;
      const double unit = omega * omega;
      foresee({.residual = rr - along * along, .length = half + unit * rr, .unit = unit});
    }

    REFRAIN_FUNCTION void find_beta(double rr, double shadow_r) {
      if (!running()) return;
      moved();
      count(rr);
      beta = shadow_r / rho * (alpha / omega);
      rho = shadow_r;
      const double noise = epsilon() * residual();  // a cycle starts near 1
      const bool finite = is_finite(beta) && is_finite(noise);
      if (!finite || noise >= 1 || std::fabs(rho) <= lost * noise * shadow_norm) break_down();
    }
  };
  /// @endcond

  /// The steps of a solve.
  template <class System>
  static Step auto program(const System& system) {
    using namespace statements;
    const auto& [a, m, x, r, w] = system.names();
    const Vector<0> p;
    const Vector<1> v;
    const Vector<2> t;
    const Vector<3> shadow;
    const Preconditioned<System, Vector<0>, Vector<4>> y;
    const Preconditioned<System, Residual, Vector<5>> z;
    const Number<&State::alpha> alpha;
    const Number<&State::beta> beta;
    const Number<&State::omega> omega;

    // clang-format off
    return system.until_converged(t,
        run_if(starting, system.steps("start",
            r = scale * t,
            p = 0,
            v = 0,
            shadow = select(breakdowns, system.random(breakdowns), w * r),
            call<&State::begin>(dot(shadow, w * r), norm(shadow), norm(w * r)))),
        repeat_while(iterating, system.steps("bicgstab",
            p = r + beta * (p - omega * v),
            y = m * p,
            v = a * y,
            call<&State::find_alpha>(dot(shadow, w * v), norm(w * v), dot(p, p)),
            r -= alpha * v,
            z = m * r,
            t = a * z,
            call<&State::find_omega>(dot(w * t, w * r), norm(w * t), dot(w * r, w * r)),
            x += select(alpha, alpha * y) + select(omega, omega * z),
            r -= select(omega, omega * t),
            call<&State::find_beta>(dot(w * r, w * r), dot(shadow, w * r)))));
    // clang-format on
  }
};

}  // namespace methods

/// The BiCGStab solver, for A x = b with any square operator.
///
/// It holds six vectors, or eight with a preconditioner. Solver documents its members.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M = NoPreconditioner>
class BiCGStab : public Solver<methods::BiCGStab, Space, A, M> {
 public:
  using Solver<methods::BiCGStab, Space, A, M>::Solver;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M>
BiCGStab(Space, A, M, SolveOptions = {}) -> BiCGStab<Space, A, M>;
template <ExecutionSpace Space, Operator<Space> A>
BiCGStab(Space, A, SolveOptions = {}) -> BiCGStab<Space, A>;

}  // namespace refrain
