#pragma once

#include <refrain/algorithms/chebyshev_steps.hpp>
#include <refrain/algorithms/diagonal.hpp>
#include <refrain/algorithms/operator.hpp>
#include <refrain/algorithms/power_iteration.hpp>
#include <refrain/core/program.hpp>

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
    parallel_for(space, "invert diagonal", rows(), detail::InvertDiagonal<A, Vector>{a_, weight_});
    fit_weights(space);
  }

  /// The number of rows, and of columns.
  Index rows() const { return weight_.size(); }

  detail::chebyshev::Steps<Space, detail::WorkingCopy<Space, A>, degree> detail_working_copy(
      const Space& space) const {
    return {space, detail::working_copy(space, a_), weight_};
  }

 private:
  using Vector = detail::VectorFor<A, Space>;

  Chebyshev(const Space& space, const A& a, const Vector& weight)
      : a_(a),
        first_row_(detail::first_of(space, a.rows())),
        weight_(weight),
        product_(detail::working_copy(space, a)),
        u_(space, "chebyshev u", a.rows()),
        v_(space, "chebyshev v", a.rows()),
        state_(space, "chebyshev spectrum") {
    fit_weights(space);
    space.fence();
  }

  void fit_weights(const Space& space) const {
    state_.set({});
    run(space, state_, detail::power::fit_weights(space, product_, first_row_, weight_, u_, v_));
  }

  A a_;
  Index first_row_;
  Vector weight_;
  detail::WorkingCopy<Space, A> product_;
  Vector u_, v_;
  Scalar<detail::power::State, typename Space::Memory> state_;
};

}  // namespace refrain
