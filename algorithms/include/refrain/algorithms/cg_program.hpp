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
  /// Whether Advance has run, so that p is already the next.
  bool formed;

  REFRAIN_FUNCTION auto formula(const State& s) const {
    return [this, &s, old = p.current(s)](Index j) { return next_direction(z(j), old(j), s); };
  }
  REFRAIN_FUNCTION auto entries(const State& s) const {
    return [this, next = formula(s)](Index j) { return formed ? p.first(j) : next(j); };
  }
};

/// Advance and Curvature at once. Other rows still read the old p, so the new goes beside it.
template <class Vector, bool may_be_formed>
struct AdvanceAndCurvature {
  using Total = double;
  NextDirection<Vector> next;
  Vector x, q;

  template <class Row>
  REFRAIN_FUNCTION void operator()(const Row& row, const State& s, double& pq) const {
    const Index i = row.index();
    if (may_be_formed && next.formed) {
      const auto pi = next.p.first(i), qi = row.times(next.p.first);
      pq += double{pi} * qi;
      row.store(q, qi);
      return;
    }
    const auto xi = x(i), qi = row.times(next.formula(s));  // which brings p_i and z_i to the cache
    const auto old_pi = next.p.current(s)(i), pi = next.formula(s)(i);
    pq += double{pi} * qi;
    row.store(q, qi);
    row.store(x, next_iterate(xi, old_pi, s));
    row.store(next.p.next(s), pi);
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

  Method(const Space& space, const A& a)
      : space_(space),
        two_steps_(two_steps_pay(a)),
        r_(space, "cg r", a.rows()),
        p_(space, "cg p", a.rows()),
        next_p_(two_steps_ ? V(space, "cg next p", a.rows()) : p_),
        q_(space, "cg q", a.rows()),
        z_(std::same_as<M, NoPreconditioner> ? r_
           : two_steps_                      ? V(space, "cg z", a.rows())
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
  static constexpr bool may_take_two_steps = RowWise<A, Space> && !Space::Memory::host_accessible;

  static constexpr bool may_scatter = requires(const A a) { a.scattered_entries(); };

  /// Whether each row should form the entries of p that it needs. That saves a barrier and a pass
  /// over p, for a second load per entry of the matrix. It pays on a device, unless many of those
  /// loads are scattered: on an H100 each such costs about 7 ps.
  static bool two_steps_pay([[maybe_unused]] const A& a) {
    if constexpr (may_take_two_steps && may_scatter)
      return a.scattered_entries() < 500'000 + a.rows() / 2;
    else
      return may_take_two_steps;
  }

  auto advance_and_multiply(const A& a, const V& x) const {
    const auto advance = for_step("advance", two_steps_ ? 0 : x.size(), Advance<V>{x, p_, z_});
    if constexpr (may_take_two_steps) {
      const NextDirection<V> next{{p_, next_p_}, z_, !two_steps_};
      return sequence(advance,
                      multiply(space_, "product", a, next, q_,
                               AdvanceAndCurvature<V, may_scatter>{next, x, q_}, StepLength{}));
    } else {
      return sequence(advance,
                      multiply(space_, "product", a, p_, q_, Curvature<V>{p_}, StepLength{}));
    }
  }

  Space space_;
  bool two_steps_;
  V r_, p_, next_p_, q_, z_;
};

}  // namespace refrain::detail::cg
