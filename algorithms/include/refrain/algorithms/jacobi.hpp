#pragma once

#include <concepts>

#include <refrain/algorithms/operator.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/view.hpp>

namespace refrain {

/// An operator of `T` whose `diagonal(i)` kernels can call.
template <class A, class T>
concept HasDiagonal = detail::Sized<A> && requires(const A a, Index i) {
  { a.diagonal(i) } -> std::same_as<T>;
};

namespace detail {

template <class A>
REFRAIN_DETAIL_CALLS_USER auto diagonal_of(const A& a, Index i) {
  return a.diagonal(i);
}

/// inverse_i = 1 / A_ii, and the first row where A_ii is 0.
template <class A, class Vector>
struct InvertDiagonal {
  A a;
  Vector inverse;

  REFRAIN_FUNCTION void operator()(Index i, Index& first_zero) const {
    const auto entry = diagonal_of(a, i);
    if (entry == 0)
      first_zero = i < first_zero ? i : first_zero;
    else
      inverse(i) = 1 / entry;
  }
};

[[noreturn]] void fail_zero_diagonal(Index row);

}  // namespace detail

/// The preconditioner that divides by a matrix's diagonal, as it was at construction.
template <std::floating_point T, MemoryKind Memory>
class Jacobi {
 public:
  using value_type = T;
  static constexpr bool is_diagonal = true;

  /// Allocates one vector, and waits. Throws, naming the row, if a diagonal entry is 0 or absent.
  template <SpaceWith<Memory> Space, HasDiagonal<T> A>
  Jacobi(const Space& space, const A& a) : inverse_(space, "jacobi", a.rows()) {
    detail::validate_operator(space, a);
    Index first_zero = 0;
    parallel_reduce(space, "invert diagonal", rows(), Min<Index>{},
                    detail::InvertDiagonal<A, View<T*, Memory>>{a, inverse_}, first_zero);
    if (first_zero < rows()) detail::fail_zero_diagonal(first_zero);
  }

  REFRAIN_FUNCTION Index rows() const { return inverse_.size(); }

  /// `v(i)` over the diagonal entry of row i.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return inverse_(i) * v(i);
  }

 private:
  View<T*, Memory> inverse_;
};

template <ExecutionSpace Space, class A>
Jacobi(Space, A) -> Jacobi<typename A::value_type, typename Space::Memory>;

}  // namespace refrain
