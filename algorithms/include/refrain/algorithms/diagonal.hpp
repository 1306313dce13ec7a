#pragma once

// What the preconditioners share: reading and inverting a diagonal.

#include <concepts>
#include <string_view>

#include <refrain/algorithms/operator.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/view.hpp>

namespace refrain::detail {

/// An operator of `T` whose `diagonal(i)` kernels can call.
template <class A, class T>
concept HasDiagonal = Sized<A> && requires(const A a, Index i) {
  { a.diagonal(i) } -> std::same_as<T>;
};

[[noreturn]] void fail_zero_diagonal(std::string_view preconditioner, Index row);
/// Throws unless a preconditioner of `rows` is updated from a matrix of as many.
void check_update_rows(std::string_view preconditioner, Index rows, Index matrix_rows);

template <class A>
REFRAIN_DETAIL_CALLS_USER auto diagonal_of(const A& a, Index i) {
  return a.diagonal(i);
}

/// inverse_i = 1 / A_ii, and if it is wanted, the first row where A_ii is 0.
template <class A, class Vector>
struct InvertDiagonal {
  A a;
  Vector inverse;

  template <class... Least>
  REFRAIN_FUNCTION void operator()(Index i, Least&... first_zero) const {
    const auto entry = diagonal_of(a, i);
    inverse(i) = 1 / entry;
    ((first_zero = is_zero(entry) && i < first_zero ? i : first_zero), ...);
  }
};

/// Allocates and waits. Throws, in the name of `preconditioner`, if a diagonal entry is 0.
template <class Space, class A>
VectorFor<A, Space> inverse_diagonal(const Space& space, std::string_view preconditioner,
                                     const A& a) {
  return collectively(space, [&] {
    validate_operator(space, a);
    const Index first_row = first_of(space, a.rows());
    VectorFor<A, Space> inverse(space, "inverse diagonal", a.rows());
    Index zero = 0;
    parallel_reduce(local_of(space), "invert diagonal", inverse.size(), Min<Index>{},
                    InvertDiagonal<A, VectorFor<A, Space>>{a, inverse}, zero);
    if (zero < inverse.size()) fail_zero_diagonal(preconditioner, first_row + zero);
    return inverse;
  });
}

}  // namespace refrain::detail
