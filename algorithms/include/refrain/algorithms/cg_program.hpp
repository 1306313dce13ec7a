#pragma once

// Preconditioned conjugate gradients, after Hestenes and Stiefel. x is the solution so far, r its
// residual b - A x, z the preconditioned residual, p the search direction and q = A p.
//
// An iteration reads the matrix once and moves 10 vectors, or 12 with a diagonal preconditioner.

#include <cmath>
#include <concepts>

#include <refrain/algorithms/convergence_steps.hpp>
#include <refrain/algorithms/operator_steps.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail::cg {

struct State {
  Convergence stop;
  double rho = 0, alpha = 0, beta = 0;
};

/// r = scale r
template <class Vector, class T = typename Vector::value_type>
struct ScaledResidual {
  Vector r;
  REFRAIN_FUNCTION T operator()(Index i, const State& s) const { return T(s.stop.scale()) * r(i); }
};

/// rho = r . z
struct FirstRho {
  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    s.stop.require_positive(dots.rz, SolveStatus::preconditioner_not_positive_definite);
    s.rho = dots.rz;
  }
};

/// p . q
template <class Vector>
struct Curvature {
  using Total = double;
  Vector p;
  REFRAIN_FUNCTION void operator()(Index i, double qi, double& pq) const { pq += p(i) * qi; }
};

/// alpha = rho / (p . q). After a breakdown it is 0, and the rest of the pass leaves x alone.
struct StepLength {
  REFRAIN_FUNCTION void operator()(State& s, double pq) const {
    s.alpha =
        s.stop.require_positive(pq, SolveStatus::matrix_not_positive_definite) ? s.rho / pq : 0;
  }
};

/// r = r - alpha q
template <class Vector, class T = typename Vector::value_type>
struct NextResidual {
  Vector r, q;
  REFRAIN_FUNCTION T operator()(Index i, const State& s) const { return r(i) - T(s.alpha) * q(i); }
};

/// beta = (r . z) / rho, rho = r . z
struct DirectionWeight {
  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    if (!s.stop.iterating()) return;
    if (!std::isfinite(dots.rr)) {
      s.stop.fail(SolveStatus::non_finite);
      s.alpha = 0;
      return;
    }
    s.beta = dots.rz / s.rho;
    s.rho = dots.rz;
    s.stop.count(dots.rr);
    if (s.stop.iterating())
      s.stop.require_positive(dots.rz, SolveStatus::preconditioner_not_positive_definite);
  }
};

/// x = x + alpha p, p = z + beta p
template <class Vector, class T = typename Vector::value_type>
struct Advance {
  Vector x, p, z;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    const T xi = x(i), pi = p(i), zi = z(i);
    if (s.alpha != 0) x(i) = xi + T(s.alpha) * pi * T(s.stop.unscale());
    p(i) = zi + T(s.beta) * pi;
  }
};

template <class V>
struct Workspace {
  V r, p, q;
};

/// The whole solve of A x = b with the preconditioner M.
template <class Space, class A, class M, class In, class V>
auto program(const Space& space, const A& a, const M& m, const In& b, const V& x,
             const Workspace<V>& work) {
  const auto& [r, p, q] = work;
  constexpr bool z_is_r = std::same_as<M, NoPreconditioner>;
  const V& z = z_is_r ? r : q;  // q is spent by the time z is formed
  const auto check = check_true_residual(space, a, b, x, r);
  // clang-format off
  return sequence(
      measure_rhs(b, x),
      check,
      repeat_while(Unfinished{},
          precondition(space, "first direction", m, ScaledResidual<V>{r}, r, p, FirstRho{}),
          repeat_while(Iterating{},
              multiply(space, "product", a, p, q, Curvature<V>{p}, StepLength{}),
              precondition<z_is_r>(space, "residual", m, NextResidual<V>{r, q}, r, z,
                                   DirectionWeight{}),
              for_step("advance", x.size(), Advance<V>{x, p, z})),
          check));
  // clang-format on
}

}  // namespace refrain::detail::cg
