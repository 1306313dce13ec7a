#pragma once

#include <refrain/algorithms/preconditioners/detail/chebyshev_polynomial.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain {

/// How many products a polynomial preconditioner takes, as in `Degree<4>{}`.
template <int products>
struct Degree {};

/// The preconditioner that is a Chebyshev polynomial in the matrix over its diagonal. It trades a
/// solver's reductions for products, and fuses if the matrix does. It shares the matrix, and
/// estimates the top of its spectrum at construction and at each `update`.
///
/// The degree is even, which keeps the polynomial positive even if that estimate is too low.
template <ExecutionSpace Space, Operator<Space> A, int degree = 2>
  requires detail::HasDiagonal<A, typename A::value_type>
class Chebyshev {
 public:
  /// The type of an entry.
  using value_type = typename A::value_type;
  static_assert(2 <= degree && degree <= 16 && degree % 2 == 0,
                "Chebyshev's degree is even, from 2 to 16");

  /// Allocates three vectors, and waits. Throws, naming the row, if a diagonal entry is 0 or
  /// absent.
  Chebyshev(const Space& space, const A& a, Degree<degree> = {})
      : Chebyshev(detail::collectively(space, [&] {
          return Chebyshev(space, a, detail::inverse_diagonal(space, "Chebyshev", a));
        })) {}

  /// Takes the matrix's diagonal and spectrum anew, on the queue of construction. It can be
  /// recorded, so a zero on the diagonal cannot throw: solves are `non_finite`.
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
  /// Only construction adds to them.
  mutable statements::Vectors<Space, value_type> vectors_;
  Scalar<detail::chebyshev::PowerIteration, Memory> state_;
};

}  // namespace refrain
