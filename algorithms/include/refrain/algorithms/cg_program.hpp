#pragma once

// Preconditioned conjugate gradients, after Hestenes and Stiefel. x is the solution so far, r its
// residual b - A x, z the preconditioned residual, p the search direction and q = A p.
//
// x takes each step one iteration late, while the old p is loaded anyway. An iteration then reads
// the matrix once and moves 9 vectors in two steps or 10 in three, and 2 more with Jacobi.

#include <cmath>
#include <concepts>
#include <string_view>

#include <refrain/algorithms/convergence_steps.hpp>
#include <refrain/algorithms/precondition_steps.hpp>
#include <refrain/algorithms/product_steps.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail::cg {

struct State {
  Convergence stop;
  double rho = 0, beta = 0;
  /// The step along p that x has yet to take.
  double alpha = 0;
  bool swapped = false;
};

/// p, and a place for the next. They may be one vector.
template <class Vector>
struct Directions {
  Vector first, second;

  REFRAIN_FUNCTION Vector current(const State& s) const { return pick(s.swapped); }
  REFRAIN_FUNCTION Vector next(const State& s) const { return pick(!s.swapped); }
  /// Choosing between addresses, not Views, spares a GPU an addition for each load.
  REFRAIN_FUNCTION Vector pick(bool other) const {
    return {other ? second.data() : first.data(), first.size()};
  }
};

/// r = scale r, p = 0
template <class Vector, class T = typename Vector::value_type>
struct FirstResidual {
  Vector r, p;
  REFRAIN_FUNCTION T operator()(Index i, const State& s) const {
    p(i) = 0;
    return T(s.stop.scale()) * r(i);
  }
};

/// rho = r . z
struct FirstRho {
  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    s.stop.require_positive(dots.rz, SolveStatus::preconditioner_not_positive_definite);
    s.rho = dots.rz;
    s.beta = 0;
    s.swapped = false;
  }
};

/// x + alpha p
template <class T>
REFRAIN_FUNCTION T next_iterate(T x, T p, const State& s) {
  return x + T(s.alpha) * p * T(s.stop.unscale());
}

/// z + beta p
template <class T>
REFRAIN_FUNCTION T next_direction(T z, T p, const State& s) {
  return z + T(s.beta) * p;
}

/// x = x + alpha p, p = z + beta p
template <class Vector>
struct Advance {
  Vector x, p, z;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    const auto xi = x(i), pi = p(i), zi = z(i);
    x(i) = next_iterate(xi, pi, s);
    p(i) = next_direction(zi, pi, s);
  }
};

/// q = A p, and p . q
template <class Vector>
struct Curvature {
  using Total = double;
  Vector p;
  template <class Row>
  REFRAIN_FUNCTION void operator()(const Row& row, const State&, double& pq) const {
    const double pi = p(row.index());
    pq += pi * row.product();
  }
};

/// The next p as a formula, for a product to take as its input.
template <class Vector>
struct NextDirection {
  Directions<Vector> p;
  Vector z;

  REFRAIN_FUNCTION auto entries(const State& s) const {
    return [this, &s, old = p.current(s)](Index j) { return next_direction(z(j), old(j), s); };
  }
};

/// Advance and Curvature at once. Other rows still read the old p, so the new goes beside it.
template <class Vector>
struct AdvanceAndCurvature {
  using Total = double;
  Vector x;
  Directions<Vector> p;
  Vector z, q;
  template <class Row>
  REFRAIN_FUNCTION void operator()(const Row& row, const State& s, double& pq) const {
    const Index i = row.index();
    const auto xi = x(i), qi = row.value();  // which brings p_i and z_i into the cache
    const auto old_pi = p.current(s)(i), pi = next_direction(z(i), old_pi, s);
    pq += double{pi} * qi;
    row.store(q, qi);
    row.store(x, next_iterate(xi, old_pi, s));
    row.store(p.next(s), pi);
  }
};

/// alpha = rho / (p . q). After a breakdown it is 0, which leaves x alone.
struct StepLength {
  REFRAIN_FUNCTION void operator()(State& s, double pq) const {
    s.alpha =
        s.stop.require_positive(pq, SolveStatus::matrix_not_positive_definite) ? s.rho / pq : 0;
    s.swapped = !s.swapped;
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
    if (!s.stop.running()) return;
    if (!std::isfinite(dots.rr)) {
      s.stop.fail(SolveStatus::non_finite);
      s.alpha = 0;
      return;
    }
    s.beta = dots.rz / s.rho;
    s.rho = dots.rz;
    s.stop.count(dots.rr);
    if (s.stop.running())
      s.stop.require_positive(dots.rz, SolveStatus::preconditioner_not_positive_definite);
  }
};

/// x = x + alpha p, alpha = 0, when the iterations stop or pause.
template <class Vector>
struct LastStep {
  Vector x;
  Directions<Vector> p;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    x(i) = next_iterate(x(i), p.current(s)(i), s);
  }
};
struct StepOwed {
  REFRAIN_FUNCTION bool operator()(const State& s) const { return s.alpha != 0; }
};
struct StepTaken {
  REFRAIN_FUNCTION void operator()(State& s) const { s.alpha = 0; }
};

template <class Space, class A, class M>
class Method {
 public:
  using State = cg::State;
  using V = VectorFor<A, Space>;
  static constexpr std::string_view name = "ConjugateGradient", label = "cg";

  Method(const Space& space, Index rows)
      : space_(space),
        r_(space, "cg r", rows),
        p_(space, "cg p", rows),
        next_p_(two_steps ? V(space, "cg next p", rows) : p_),
        q_(space, "cg q", rows),
        z_(std::same_as<M, NoPreconditioner> ? r_
           : two_steps                       ? V(space, "cg z", rows)
                                             : q_) {}  // which is spent by the time z is formed

  /// The whole solve of A x = b with the preconditioner M.
  template <class In>
  auto program(const A& a, const M& m, const In& b, const V& x) const {
    // clang-format off
    return until_converged(space_, a, b, x, r_,
        precondition(space_, "first residual", m, FirstResidual<V>{r_, p_}, r_, z_, FirstRho{}),
        repeat_while(Iterating{},
            advance_and_multiply(a, x),
            precondition(space_, "residual", m, NextResidual<V>{r_, q_}, r_, z_, DirectionWeight{})),
        run_if(StepOwed{},
            for_step("last step", x.size(), LastStep<V>{x, {p_, next_p_}}),
            update_step("last step", StepTaken{})));
    // clang-format on
  }

  const V& r() const { return r_; }
  const V& q() const { return q_; }

 private:
  /// Whether each row forms the entries of p that it needs. That saves a barrier and a pass over p
  /// for a second load per entry of the matrix, which pays on a device and not on the host.
  static constexpr bool two_steps = RowWise<A, Space> && !Space::Memory::host_accessible;

  auto advance_and_multiply(const A& a, const V& x) const {
    if constexpr (two_steps)
      return multiply(space_, "product", a, NextDirection<V>{{p_, next_p_}, z_}, q_,
                      AdvanceAndCurvature<V>{x, {p_, next_p_}, z_, q_}, StepLength{});
    else
      return sequence(for_step("advance", q_.size(), Advance<V>{x, p_, z_}),
                      multiply(space_, "product", a, p_, q_, Curvature<V>{p_}, StepLength{}));
  }

  Space space_;
  V r_, p_, next_p_, q_, z_;
};

}  // namespace refrain::detail::cg
