#pragma once

// BiCGStab, after van der Vorst (1992), preconditioned from the right so that r is the residual
// b - A x itself. p is the search direction, and h the residual half way, which he calls s and
// which r holds meanwhile. The residuals are kept orthogonal to a Krylov space of `shadow`.
//
//   direction        p = r + beta (p - omega v)    y = M p
//   product          v = A y                       alpha = rho / (shadow . v)
//   half step        h = r - alpha v               z = M h
//   second product   t = A z                       omega = (t . h) / (t . t)
//   advance          x = x + alpha y + omega z     r = h - omega t
//                    beta = (shadow . r) / rho * alpha / omega    rho = shadow . r
//
// All vectors but x are scaled by a power of two; see Convergence.
//
// The method breaks down if shadow . r or shadow . v vanishes beside the norms of its factors. The
// run then ends, as it does if it diverges, and the next starts from the true residual with a
// pseudo-random shadow.
//
// Where the rows differ vastly in scale, those dot products see only the largest. With a diagonal
// preconditioner, which evens them out, the products are then taken of M r and its like instead.
//
// An iteration reads the matrix twice and moves 20 vectors, or 26 with Jacobi.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <string_view>

#include <refrain/algorithms/convergence_steps.hpp>
#include <refrain/algorithms/norm.hpp>
#include <refrain/algorithms/precondition_steps.hpp>
#include <refrain/algorithms/product_steps.hpp>
#include <refrain/core/philox.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail::bicgstab {

struct State {
  Convergence stop;
  double rho = 0, alpha = 0, omega = 0, beta = 0;
  double shadow_norm = 0, p_squared = 0, h_squared = 0;
  /// What M is multiplied by in the dot products, or 0 if they are plain.
  double weight = 0;
};

/// The weight of each row in the dot products.
template <class M, bool diagonal>
struct DotWeights {
  M m;

  /// On systems with random scales, plain products did as well up to a weight of 1e14 in double.
  REFRAIN_FUNCTION static bool needed(const State& s) {
    return s.stop.norms().heaviest() * s.stop.epsilon() > 1e-2;
  }
  REFRAIN_FUNCTION double operator()(Index i, double weight) const {
    return weight == 0 ? 1 : weight * row_of(m, i, UnitVector<typename M::value_type>{i});
  }
};
template <class M>
struct DotWeights<M, false> {
  explicit DotWeights(const M&) {}
  REFRAIN_FUNCTION static bool needed(const State&) { return false; }
  REFRAIN_FUNCTION double operator()(Index, double) const { return 1; }
};

/// u . w, and the norm of w.
struct Projection {
  double dot = 0;
  Norm norm;

  REFRAIN_FUNCTION void add(double u, double w) {
    dot += u * w;
    norm.add(w);
  }
  REFRAIN_FUNCTION bool finite() const { return is_finite(dot) && norm.finite(); }
  REFRAIN_FUNCTION friend Projection operator+(const Projection& a, const Projection& b) {
    return {a.dot + b.dot, a.norm + b.norm};
  }
};

/// shadow . r, and the norms of both, where r has its weights.
struct StartSums {
  double dot = 0;
  Norm shadow, r;

  REFRAIN_FUNCTION friend StartSums operator+(const StartSums& a, const StartSums& b) {
    return {a.dot + b.dot, a.shadow + b.shadow, a.r + b.r};
  }
};

/// r = scale (b - A x), p = v = 0, and shadow = r or, after a breakdown, random.
template <class Vector, class Weights, class T = typename Vector::value_type>
struct Start {
  static constexpr Cost cost = Cost::light;
  Vector true_r, r, shadow, p, v;
  Weights weights;
  Index first_row;
  REFRAIN_FUNCTION void operator()(Index i, const State& s, StartSums& sums) const {
    const auto seed = static_cast<std::uint64_t>(s.stop.breakdowns());
    const T ri = T(s.stop.scale()) * true_r(i);
    const double seen = ri * weights(i, Weights::needed(s) ? s.stop.norms().usual_scale() : 0);
    const T wi = T(
        seed == 0 ? seen : Philox(seed)(static_cast<std::uint64_t>(first_row + i)).uniform() - 0.5);
    r(i) = ri;
    shadow(i) = wi;
    p(i) = v(i) = 0;
    sums.dot += seen * wi;
    sums.shadow.add(wi);
    sums.r.add(seen);
  }
};

/// rho = shadow . r. Weights are scaled so that they leave the norm of this r as it is.
template <class Weights>
struct FirstRho {
  REFRAIN_FUNCTION void operator()(State& s, const StartSums& sums) const {
    const double factor = Weights::needed(s) ? s.stop.run_residual() / sums.r.value() : 1;
    s.weight = Weights::needed(s) ? factor * s.stop.norms().usual_scale() : 0;
    s.rho = factor * sums.dot;
    s.shadow_norm = sums.shadow.value();
    s.beta = s.omega = 0;
    if (s.rho == 0) s.stop.break_down();
  }
};

struct Restarting {
  REFRAIN_FUNCTION bool operator()(const State& s) const { return !s.stop.resumed(); }
};

/// p = r + beta (p - omega v)
template <class Vector, class T = typename Vector::value_type>
struct NextDirection {
  Vector r, p, v;
  REFRAIN_FUNCTION T operator()(Index i, const State& s) const {
    return r(i) + T(s.beta) * (p(i) - T(s.omega) * v(i));
  }
};

struct KeepDirectionNorm {
  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    s.p_squared = dots.rr;
  }
};

/// The product, and its Projection on u, which has its weights already if it is the shadow.
template <class Vector, class Weights, bool is_shadow>
struct Project {
  using Total = Projection;
  Vector u;
  Weights weights;
  template <class Row>
  REFRAIN_FUNCTION void operator()(const Row& row, const State& s, Projection& sums) const {
    const double ui = u(row.index()), weight = weights(row.index(), s.weight);
    sums.add(is_shadow ? ui : weight * ui, weight * row.product());
  }
};

/// alpha = rho / (shadow . v), unless alpha v would drown r.
struct StepLength {
  REFRAIN_FUNCTION void operator()(State& s, const Projection& v) const {
    s.alpha = s.rho / v.dot;
    if (!v.finite())
      s.stop.fail(SolveStatus::non_finite);
    else if (!is_finite(s.alpha) ||
             std::fabs(s.alpha) * v.norm.value() * s.stop.epsilon() >= s.stop.run_residual())
      s.stop.break_down();
  }
};

/// h = r - alpha v
template <class Vector, class T = typename Vector::value_type>
struct HalfResidual {
  Vector r, v;
  REFRAIN_FUNCTION T operator()(Index i, const State& s) const { return r(i) - T(s.alpha) * v(i); }
};

struct KeepHalfNorm {
  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    s.h_squared = s.weight == 0 || !is_finite(dots.rr) ? dots.rr : 0;  // or it is not known
  }
};

/// omega = (t . h) / (t . t), or 0 if the half step is all that can be taken.
struct Relaxation {
  /// Where t is nearly orthogonal to h, so small an omega would take the next rho down with it, so
  /// it is lengthened as if the cosine were this. At 0.7, add20 took twice the iterations.
  static constexpr double least_cosine = 1e-3;

  REFRAIN_FUNCTION void operator()(State& s, const Projection& t) const {
    s.omega = 0;
    if (!s.stop.running()) return;
    if (!t.finite() || !is_finite(s.h_squared)) {
      if (!is_finite(s.h_squared) || !s.stop.is_enough(s.h_squared))
        s.stop.fail(SolveStatus::non_finite);
      return;
    }
    const double t_norm = t.norm.value();
    const double first_half = s.alpha * s.alpha * s.p_squared;
    if (t_norm == 0) return s.stop.foresee({s.h_squared, first_half, s.alpha * s.alpha});
    const double along = t.dot / t_norm;
    s.omega =
        std::copysign(std::fmax(std::fabs(along), least_cosine * std::sqrt(s.h_squared)), along) /
        t_norm;
    const double unit = s.omega * s.omega;
    s.stop.foresee({s.h_squared - along * along, first_half + unit * s.h_squared, unit});
  }
};

/// x = x + alpha y + omega z, r = h - omega t. A run that has just ended leaves x alone.
template <class Vector, class Kept, class Weights, class T = typename Vector::value_type>
struct Advance {
  static constexpr Cost cost = Cost::light;
  Vector x, y, z, r, t, shadow;
  Kept kept;
  Weights weights;
  REFRAIN_FUNCTION void operator()(Index i, const State& s, ResidualDots& dots) const {
    if (!s.stop.running()) return;
    const bool half = s.omega == 0;  // z and t may then be anything
    const T step = T(s.alpha) * y(i) + (half ? 0 : T(s.omega) * z(i));
    const T xi = x(i), ri = r(i) - (half ? 0 : T(s.omega) * t(i));
    dots.add(weights(i, s.weight) * ri, shadow(i));
    if (s.stop.copy_due()) kept(i) = xi;
    x(i) = xi + step * T(s.stop.unscale());
    r(i) = ri;
  }
};

/// beta = (shadow . r) / rho * alpha / omega, rho = shadow . r
struct DirectionWeight {
  /// A rho as small as its own rounding error often recovers, and a restart there made strong
  /// convection fail. One this much smaller is lost; to go on cost add20 twice the iterations.
  static constexpr double lost = 0x1p-10;

  REFRAIN_FUNCTION void operator()(State& s, const ResidualDots& dots) const {
    if (!s.stop.running()) return;
    s.stop.moved();
    s.stop.count(dots.rr);
    s.beta = dots.rz / s.rho * (s.alpha / s.omega);
    s.rho = dots.rz;
    const double noise = s.stop.epsilon() * s.stop.run_residual();  // a run starts near 1
    const bool sound = is_finite(s.beta) && is_finite(noise) && noise < 1 &&
                       std::fabs(s.rho) > lost * noise * s.shadow_norm;
    if (!sound) s.stop.break_down();
  }
};

template <class Space, class A, class M>
class Method {
 public:
  using State = bicgstab::State;
  using V = VectorFor<A, Space>;
  static constexpr std::string_view name = "BiCGStab", label = "bicgstab";
  static constexpr Matrices matrices = Matrices::any;

  Method(const Space& space, const A& a)
      : space_(space),
        first_row_(first_of(space, a.rows())),
        r_(space, "bicgstab r", a.rows()),
        shadow_(space, "bicgstab shadow", a.rows()),
        p_(space, "bicgstab p", a.rows()),
        v_(space, "bicgstab v", a.rows()),
        t_(space, "bicgstab t", a.rows()),
        y_(std::same_as<M, NoPreconditioner> ? p_ : V(space, "bicgstab y", a.rows())),
        z_(std::same_as<M, NoPreconditioner> ? r_ : V(space, "bicgstab z", a.rows())) {}

  /// The whole solve of A x = b with the preconditioner M.
  template <class In, class Kept>
  auto program(const A& a, const M& m, const In& b, const V& x, const Kept& kept) const {
    using W = DotWeights<M, DiagonalOperator<M, Space>>;
    const W w{m};
    const SolveVectors<typename A::value_type, typename Space::Memory> vectors{b, x, kept, r_, t_};
    const Index n = x.size();
    // clang-format off
    return until_converged(space_, a, m, vectors,
        run_if(Restarting{},
            reduce_step("start", n, Sum<StartSums>{},
                        Start<V, W>{t_, r_, shadow_, p_, v_, w, first_row_}, FirstRho<W>{})),
        repeat_while(Iterating{},
            precondition(space_, "direction", m, NextDirection<V>{r_, p_, v_}, p_, y_, KeepDirectionNorm{}),
            multiply(space_, "product", a, y_, v_, Project<V, W, true>{shadow_, w}, StepLength{}),
            precondition(space_, "half step", m, HalfResidual<V>{r_, v_}, r_, z_, KeepHalfNorm{}),
            multiply(space_, "second product", a, z_, t_, Project<V, W, false>{r_, w}, Relaxation{}),
            reduce_step("advance", n, Sum<ResidualDots>{},
                        Advance<V, Kept, W>{x, y_, z_, r_, t_, shadow_, kept, w}, DirectionWeight{})));
    // clang-format on
  }

 private:
  Space space_;
  Index first_row_;
  V r_, shadow_, p_, v_, t_, y_, z_;
};

}  // namespace refrain::detail::bicgstab
