#pragma once

// Estimates the largest eigenvalue of W A, for a diagonal W, by power iteration. Lengths are taken
// as |v|^2 = sum of v_i^2 / |W_ii|, in which W A is symmetric if A is, so the estimate is from
// below.

#include <cmath>
#include <cstdint>

#include <refrain/algorithms/product_steps.hpp>
#include <refrain/core/philox.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail::power {

/// On the public matrices, 15 passes come within 7% of the eigenvalue.
inline constexpr int passes = 15;
/// What the estimate is raised by, to lie above it.
inline constexpr double margin = 1.1;

struct State {
  /// The length of the last product.
  double growth = 1;
  int pass = 0;
};

/// A pseudo-random v, whose entries all weigh alike.
template <class Vector, class T = typename Vector::value_type>
struct Start {
  static constexpr Cost cost = Cost::light;
  Vector weight, v;
  Index first_row;
  REFRAIN_FUNCTION void operator()(Index i, const State&) const {
    const T draw = T(Philox(0)(static_cast<std::uint64_t>(first_row + i)).uniform() - 0.5);
    v(i) = draw * std::sqrt(std::fabs(weight(i)));
  }
};

/// u = A v, and the length of W u.
template <class Vector>
struct Multiply {
  using Total = double;
  Vector weight;
  template <class Row>
  REFRAIN_FUNCTION void operator()(const Row& row, const State&, double& squared) const {
    const double wi = std::fabs(weight(row.index())), ui = row.product();
    squared += wi * ui * ui;
  }
};

struct Measure {
  REFRAIN_FUNCTION void operator()(State& s, double squared) const {
    s.growth = squared == 0 ? 1 : std::sqrt(squared);
    ++s.pass;
  }
};

/// v = W u, at length 1.
template <class Vector, class T = typename Vector::value_type>
struct Normalise {
  static constexpr Cost cost = Cost::light;
  Vector weight, u, v;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    v(i) = weight(i) * u(i) / T(s.growth);
  }
};

/// W = W / the eigenvalue
template <class Vector, class T = typename Vector::value_type>
struct Shrink {
  static constexpr Cost cost = Cost::light;
  Vector weight;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    weight(i) /= T(margin * s.growth);
  }
};

struct PassesLeft {
  REFRAIN_FUNCTION bool operator()(const State& s) const { return s.pass < passes; }
};

/// Scales W so that the spectrum of W A ends just under 1. It uses u and v as it likes.
template <class Space, class A, class V>
auto fit_weights(const Space& space, const A& a, Index first_row, const V& weight, const V& u,
                 const V& v) {
  // clang-format off
  return sequence(
      for_step("random start", v.size(), Start<V>{weight, v, first_row}),
      repeat_while(PassesLeft{},
          multiply(space, "power", a, v, u, Multiply<V>{weight}, Measure{}),
          for_step("normalise", v.size(), Normalise<V>{weight, u, v})),
      for_step("scale weights", v.size(), Shrink<V>{weight}));
  // clang-format on
}

}  // namespace refrain::detail::power
