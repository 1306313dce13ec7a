#pragma once

// Chebyshev iteration on A z = r from z_0 = 0, for a diagonal W with the spectrum of W A in (0, 1]:
//
//   z_1 = gain_0 W r,    z_(k+1) = z_k + momentum_k (z_k - z_(k-1)) + gain_k W (r - A z_k).
//
// Each iterate takes the place of the last but one, so the odd ones are all in z.

#include <string_view>
#include <utility>

#include <refrain/algorithms/precondition_steps.hpp>
#include <refrain/algorithms/product_steps.hpp>

namespace refrain::detail::chebyshev {

struct Coefficients {
  double momentum, gain;
};

/// Those of pass `k` in a polynomial of `degree`.
Coefficients coefficients(int degree, int k);

/// r_i = next(i, state), z_1 = gain W r
template <class Next, class Vector, class T = typename Vector::value_type>
struct First {
  static constexpr Cost cost = Cost::light;
  Next next;
  Vector weight, r, z;
  T gain;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State& state) const {
    const T wi = weight(i), ri = next(i, state);
    r(i) = ri;
    z(i) = gain * wi * ri;
  }
};

/// z_(k+1), and if they are wanted, its dots with r.
template <class Vector, class T = typename Vector::value_type>
struct Pass {
  using Total = ResidualDots;
  Vector weight, r, current, other;
  T momentum, gain;
  bool from_zero;

  template <class Row, class State, class... Dots>
  REFRAIN_FUNCTION void operator()(const Row& row, const State&, Dots&... dots) const {
    const Index i = row.index();
    const T wi = weight(i), ri = r(i), zi = current(i), before = from_zero ? 0 : other(i);
    const T after = zi + momentum * (zi - before) + gain * wi * (ri - row.value());
    row.store(other, after);
    (dots.add(ri, after), ...);
  }
};

/// The preconditioner in a solver: a step for each product, and no reduction of its own.
template <class Space, class A, int degree>
class Steps {
 public:
  using V = VectorFor<A, Space>;
  static constexpr bool detail_yields_steps = true, is_steady = Steady<A, Space>;

  Steps(const Space& space, const A& a, const V& weight)
      : a_(a),
        weight_(weight),
        even_(space, "chebyshev iterate", a.rows()),
        product_(space, "chebyshev product", RowWise<A, Space> ? 0 : a.rows()) {}

  template <class Next, class Update>
  auto steps(const Space& space, std::string_view label, const Next& next, const V& r, const V& z,
             const Update& update) const {
    const First<Next, V> first{next, weight_, r, z, static_cast<T>(coefficients(degree, 0).gain)};
    return [&, this]<int... k>(std::integer_sequence<int, k...>) {
      return sequence(for_step(label, r.size(), first), pass(space, k + 1, r, z)...,
                      pass(space, degree, r, z, update));
    }(std::make_integer_sequence<int, degree - 1>{});
  }

 private:
  using T = typename V::value_type;

  template <class... Update>
  auto pass(const Space& space, int k, const V& r, const V& z, const Update&... update) const {
    const auto [momentum, gain] = coefficients(degree, k);
    const V &current = k % 2 == 1 ? z : even_, &other = k % 2 == 1 ? even_ : z;
    const Pass<V> body{weight_, r, current, other, static_cast<T>(momentum), static_cast<T>(gain),
                       k == 1};
    return multiply(space, "chebyshev", a_, current, product_, body, update...);
  }

  A a_;
  V weight_, even_;
  /// Only an opaque operator needs room for its product.
  V product_;
};

}  // namespace refrain::detail::chebyshev
