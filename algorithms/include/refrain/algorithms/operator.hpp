#pragma once

#include <concepts>

#include <refrain/core/space.hpp>
#include <refrain/core/view.hpp>

namespace refrain {
namespace detail {

template <class A>
concept Sized = std::floating_point<typename A::value_type> && requires(const A a) {
  { a.rows() } -> std::convertible_to<Index>;
};

template <class A, class Space>
using VectorFor = View<typename A::value_type*, typename Space::Memory>;

}  // namespace detail

/// An operator with `times(i, v)`: row i times the vector whose entry j is `v(j)`. Kernels copy it.
template <class A, class Space>
concept RowOperator =
    detail::Sized<A> && requires(const A a, Index i, detail::VectorFor<A, Space> v) {
      { a.times(i, v) } -> std::convertible_to<typename A::value_type>;
    };

/// An operator whose rows are shared among `lanes()` lanes by `times(team, i, v)`.
template <class A, class Space>
concept TeamOperator = detail::Sized<A> && requires(const A a, const typename Space::Team team,
                                                    Index i, detail::VectorFor<A, Space> v) {
  { a.lanes() } -> std::convertible_to<int>;
  { a.times(team, i, v) } -> std::convertible_to<typename A::value_type>;
};

/// An operator with `apply(space, in, out)`, which queues `out = A in`. A solver records it anew
/// for each solve, unless it declares `is_steady`, promising that `apply` always queues the same.
template <class A, class Space>
concept OpaqueOperator =
    detail::Sized<A> &&
    requires(const A a, const Space space, detail::VectorFor<A, Space> v) { a.apply(space, v, v); };

/// A square matrix or preconditioner, known by its product with a vector.
template <class A, class Space>
concept Operator = TeamOperator<A, Space> || RowOperator<A, Space> || OpaqueOperator<A, Space>;

/// A RowOperator that declares `is_diagonal`, promising that row i reads only `v(i)`. As a
/// preconditioner it needs no step of its own.
template <class A, class Space>
concept DiagonalOperator = A::is_diagonal && RowOperator<A, Space>;

/// The identity, as a preconditioner.
struct NoPreconditioner {};

/// What a solver for the operator `A` accepts as its preconditioner.
template <class M, class A, class Space>
concept PreconditionerFor =
    std::same_as<M, NoPreconditioner> ||
    (Operator<M, Space> && std::same_as<typename M::value_type, typename A::value_type>);

namespace detail {

template <class A>
concept DeclaredSteady = A::is_steady;

/// Whether a recording of the operator's product stays right.
template <class A, class Space>
concept Steady = !OpaqueOperator<A, Space> || TeamOperator<A, Space> || RowOperator<A, Space> ||
                 DeclaredSteady<A>;

/// Lets an operator that can check its own contents do so.
template <class Space, class A>
void validate_operator(const Space& space, const A& a) {
  if constexpr (requires { a.validate(space); }) a.validate(space);
}

}  // namespace detail
}  // namespace refrain
