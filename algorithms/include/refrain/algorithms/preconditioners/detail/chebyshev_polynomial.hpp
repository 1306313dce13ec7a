#pragma once

#include <cmath>
#include <utility>

#include <refrain/algorithms/linear/vectors.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>

namespace refrain::detail::chebyshev {

struct Coefficients {
  double momentum, gain;
};

/// Those of pass `k` in a polynomial of `degree`.
Coefficients coefficients(int degree, int k);

/// Chebyshev iteration on A z = r from z = 0, for a diagonal W with the spectrum of W A in (0, 1].
/// Each iterate takes the place of the last but one. It is a step for each product, and needs no
/// reduction.
template <class A, class Memory, int degree, bool steady>
struct Polynomial {
  using value_type = typename A::value_type;
  static constexpr bool detail_is_composite = true, is_steady = steady;
  A a;
  Diagonal<value_type, Memory> w;

  Index rows() const { return w.rows(); }

  template <class Z, class R, class Use>
  auto detail_expand(const Z& z, const R& r, const Use& use) const {
    const statements::Vector<-5> even;
    const auto pass = [&, this]<int k>(std::integral_constant<int, k>) {
      const auto [momentum, gain] = coefficients(degree, k);
      if constexpr (k == 0)
        return z = gain * (w * r);
      else if constexpr (k == 1)
        return even = z + momentum * z + gain * (w * (r - a * z));
      else if constexpr (k % 2 == 0)
        return z = even + momentum * (even - z) + gain * (w * (r - a * even));
      else
        return even = z + momentum * (z - even) + gain * (w * (r - a * z));
    };
    return [&]<int... k>(std::integer_sequence<int, k...>) {
      return use(pass(std::integral_constant<int, k>{})...);
    }(std::make_integer_sequence<int, degree + 1>{});
  }
};

struct PowerIteration {
  /// On the public matrices, 15 passes come within 7% of the eigenvalue.
  int passes_left = 15;
  /// The length of the last product.
  double growth = 1;

  REFRAIN_FUNCTION void measure(double squared) {
    growth = squared == 0 ? 1 : std::sqrt(squared);
    --passes_left;
  }
};

using Weights = statements::Vector<0>;

/// Scales W so that the spectrum of W A ends just under 1. Lengths are taken as the sum of
/// v_i^2 / |W_ii|, in which W A is symmetric if A is, so power iteration comes from below.
template <class Vectors, class A>
auto fit_weights(Vectors& vectors, const A& a, Index first_row) {
  using namespace statements;
  constexpr double margin = 1.1;
  const Weights w;
  const Vector<1> u;
  const Vector<2> v;
  const Number<&PowerIteration::growth> growth;
  const algebra::Random<algebra::Constant> random{{}, first_row, {{}, 0}};
  // clang-format off
  return sequence(
      vectors.steps("random start", v = random * sqrt(abs(w))),
      repeat_while(Number<&PowerIteration::passes_left>{}, vectors.steps("power",
          u = a * v,
          call<&PowerIteration::measure>(dot(abs(w) * u, u)),
          v = w * u / growth)),
      vectors.steps("scale weights", w = w / (margin * growth)));
  // clang-format on
}

}  // namespace refrain::detail::chebyshev
