#pragma once

// Preconditioned conjugate gradients, after Hestenes and Stiefel. x is the solution so far, r its
// residual b - A x, z = M r, p the search direction and q = A p. From p = 0, an iteration is
//
//   advance    x = x + alpha p      p = z + beta p
//   product    q = A p              alpha = rho / (p . q)
//   residual   r = r - alpha q      z = M r      beta = (r . z) / rho      rho = r . z
//
// This is the textbook's loop, entered at its end, so that x takes each step while the old p is
// loaded anyway. r, z and p are scaled by a power of two and x is not; see Convergence.
//
// An iteration reads the matrix once and moves 10 vectors, and 2 more with Jacobi. A device may
// merge the first two steps, which makes it 9; see <cg_merged_step.hpp>.

#include <concepts>
#include <string_view>

#include <refrain/algorithms/cg_merged_step.hpp>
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
  /// p . p, or with a preconditioner about that of p before it.
  double p_squared = 0;
  /// Which of the Directions holds p.
  bool swapped = false;

  /// x + alpha p
  template <class T>
  REFRAIN_FUNCTION T next_iterate(T x, T p) const {
    return x + T(alpha) * p * T(stop.unscale());
  }
  /// z + beta p
  template <class T>
  REFRAIN_FUNCTION T next_direction(T z, T p) const {
    return z + T(beta) * p;
  }
};

/// r = scale (b - A x), p = 0. A run that resumes keeps both, and needs only its z again.
template <class Vector, class T = typename Vector::value_type>
struct FirstResidual {
  Vector true_r, r, p;
  REFRAIN_FUNCTION T operator()(Index i, const State& s) const {
    if (s.stop.resumed()) return r(i);
    p(i) = 0;
    return T(s.stop.scale()) * true_r(i);
  }
};

/// rho = r . z
struct FirstRho {
  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    s.stop.require_positive(dots.rz, SolveStatus::preconditioner_not_positive_definite);
    if (s.stop.resumed()) return;
    s.rho = dots.rz;
    s.beta = s.p_squared = 0;
    s.swapped = false;
  }
};

/// x = x + alpha p, p = z + beta p
template <class Vector, class Kept>
struct Advance {
  static constexpr Cost cost = Cost::light;
  Vector x, p, z;
  Kept kept;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    const auto xi = x(i), pi = p(i), zi = z(i);
    if (s.stop.copy_due()) kept(i) = xi;
    x(i) = s.next_iterate(xi, pi);
    p(i) = s.next_direction(zi, pi);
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
    if (!is_finite(dots.rr)) {
      s.stop.fail(SolveStatus::non_finite);
      s.alpha = 0;
      return;
    }
    s.p_squared = s.stop.run_squared() + s.beta * s.beta * s.p_squared;
    s.stop.foresee({dots.rr, s.alpha * s.alpha * s.p_squared, s.alpha * s.alpha});
    s.stop.count(dots.rr);
    s.beta = dots.rz / s.rho;
    s.rho = dots.rz;
    if (s.stop.running())
      s.stop.require_positive(dots.rz, SolveStatus::preconditioner_not_positive_definite);
  }
};

/// x = x + alpha p, alpha = 0, when the iterations stop or pause.
template <class Vector, class Kept>
struct LastStep {
  static constexpr Cost cost = Cost::light;
  Vector x;
  Directions<Vector> p;
  Kept kept;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    if (s.stop.copy_due()) kept(i) = x(i);
    x(i) = s.next_iterate(x(i), p.current(s)(i));
  }
};
struct StepOwed {
  REFRAIN_FUNCTION bool operator()(const State& s) const { return s.alpha != 0; }
};
struct StepTaken {
  REFRAIN_FUNCTION void operator()(State& s) const {
    s.alpha = 0;
    s.stop.moved();
  }
};

template <class Space, class A, class M>
class Method {
 public:
  using State = cg::State;
  using V = VectorFor<A, Space>;
  static constexpr std::string_view name = "ConjugateGradient", label = "cg";
  static constexpr Matrices matrices = Matrices::positive_definite;

  Method(const Space& space, const A& a)
      : space_(space),
        merged_(merging_pays<Space>(a)),
        r_(space, "cg r", a.rows()),
        p_(space, "cg p", a.rows()),
        next_p_(merged_ ? V(space, "cg next p", a.rows()) : p_),
        q_(space, "cg q", a.rows()),
        z_(std::same_as<M, NoPreconditioner> ? r_
           : merged_                         ? V(space, "cg z", a.rows())
                                             : q_) {}  // which is spent by the time z is formed

  /// The whole solve of A x = b with the preconditioner M.
  template <class In, class Kept>
  auto program(const A& a, const M& m, const In& b, const V& x, const Kept& kept) const {
    const SolveVectors<typename A::value_type, typename Space::Memory> vectors{b, x, kept, r_, q_};
    // clang-format off
    return until_converged(space_, a, m, vectors,
        precondition(space_, "first residual", m, FirstResidual<V>{q_, r_, p_}, r_, z_, FirstRho{}),
        repeat_while(Iterating{},
            advance_and_multiply(a, x, kept),
            precondition(space_, "residual", m, NextResidual<V>{r_, q_}, r_, z_, DirectionWeight{})),
        run_if(StepOwed{},
            for_step("last step", x.size(), LastStep<V, Kept>{x, {p_, next_p_}, kept}),
            update_step("last step", StepTaken{})));
    // clang-format on
  }

 private:
  template <class Kept>
  auto advance_and_multiply(const A& a, const V& x, const Kept& kept) const {
    const auto advance =
        for_step("advance", merged_ ? 0 : x.size(), Advance<V, Kept>{x, p_, z_, kept});
    if constexpr (may_merge<A, Space>) {
      const NextDirection<V> next{{p_, next_p_}, z_, !merged_};
      return sequence(
          advance,
          multiply(space_, "product", a, next, q_,
                   AdvanceAndCurvature<V, Kept, MayScatter<A>>{next, x, q_, kept}, StepLength{}));
    } else {
      return sequence(advance,
                      multiply(space_, "product", a, p_, q_, Curvature<V>{p_}, StepLength{}));
    }
  }

  Space space_;
  bool merged_;
  V r_, p_, next_p_, q_, z_;
};

}  // namespace refrain::detail::cg
