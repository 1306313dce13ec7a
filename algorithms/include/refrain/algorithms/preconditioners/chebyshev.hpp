#pragma once

#include <cmath>
#include <utility>

#include <refrain/algorithms/linear/vectors.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain::detail::chebyshev {

struct Coefficients {
  double momentum, gain;
};

/// The coefficients of iteration `k` in a polynomial of `degree`.
Coefficients coefficients(int degree, int k);

/// Chebyshev iteration on A z = r from z = 0, for a diagonal W with the spectrum of W A in (0, 1].
/// Iterate k overwrites iterate k - 2. It takes a step for each SpMV, and no reduction.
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

namespace refrain {

/// The degree of a Chebyshev preconditioner, which is its number of SpMVs, as in `Degree<4>{}`.
template <int products>
struct Degree {};

/// The Chebyshev polynomial preconditioner, in the matrix scaled by its diagonal.
///
/// It trades a solver's reductions for SpMVs, and fuses if the matrix does. It shares the matrix,
/// whose largest eigenvalue it estimates at construction and at each `update`. The degree is even,
/// which keeps the polynomial positive even if that estimate is too low.
template <ExecutionSpace Space, Operator<Space> A, int degree = 2>
  requires detail::HasDiagonal<A, typename A::value_type>
class Chebyshev {
 public:
  /// The type of an entry.
  using value_type = typename A::value_type;
  static_assert(2 <= degree && degree <= 16 && degree % 2 == 0,
                "Chebyshev's degree is even, from 2 to 16");

  /// Inverts the diagonal of `a`, estimates its largest eigenvalue, and waits. It allocates three
  /// vectors. Throws, naming the row, if a diagonal entry is 0 or absent.
  Chebyshev(const Space& space, const A& a, Degree<degree> = {})
      : Chebyshev(detail::collectively(space, [&] {
          return Chebyshev(space, a, detail::inverse_diagonal(space, "Chebyshev", a));
        })) {}

  /// Queues a new diagonal and eigenvalue estimate, after the matrix's values have changed.
  ///
  /// `space` must have the queue that it was made on. It can be recorded, so it cannot throw for a
  /// zero on the diagonal: later solves end as `non_finite`.
  void update(const Space& space) const {
    detail::check_same_queue(space.queue(), "Chebyshev::update", state_);
    parallel_for(
        space, "invert diagonal", rows(),
        detail::InvertDiagonal<detail::OwnBlock<A>, Vector>{detail::own_block(a_), weight_});
    fit_weights(space);
  }

  /// The number of rows, and of columns.
  Index rows() const { return weight_.size(); }

  /// Queues `out = M in`, through temporary Views. It can be recorded.
  void apply(const Space& space, const View<const value_type*, typename Space::Memory>& in,
             const View<value_type*, typename Space::Memory>& out) const {
    const statements::Vector<0> r;
    const statements::Vector<1> z;
    statements::Vectors<Space, value_type> vectors(space, "Chebyshev", rows());
    detail::collectively(space, [&] {
      vectors.bind(r, in);
      vectors.bind(z, out);
    });
    run(space, Scalar<char, Memory>(space, "chebyshev"), vectors.steps("chebyshev", z = *this * r));
  }

  auto detail_working_copy(const Space& space) const {
    using Matrix = detail::WorkingCopy<Space, A>;
    return detail::chebyshev::Polynomial<Matrix, Memory, degree, detail::Steady<Matrix, Space>>{
        detail::working_copy(space, a_), {weight_}};
  }

 private:
  using Memory = typename Space::Memory;
  using Vector = detail::VectorFor<A, Space>;

  Chebyshev(const Space& space, const A& a, const Vector& weight)
      : a_(a),
        first_row_(detail::first_of(space, a.rows())),
        weight_(weight),
        product_(detail::working_copy(space, a)),
        vectors_(space, "chebyshev", a.rows()),
        state_(space, "chebyshev spectrum") {
    vectors_.bind(detail::chebyshev::Weights{}, weight);
    fit_weights(space);
    space.fence();
  }

  void fit_weights(const Space& space) const {
    state_.set({});
    run(space, state_, detail::chebyshev::fit_weights(vectors_, product_, first_row_));
  }

  A a_;
  Index first_row_;
  Vector weight_;
  detail::WorkingCopy<Space, A> product_;
  /// Mutable because `steps` may allocate, which happens only during construction.
  mutable statements::Vectors<Space, value_type> vectors_;
  Scalar<detail::chebyshev::PowerIteration, Memory> state_;
};

}  // namespace refrain
