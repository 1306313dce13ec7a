#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <refrain/core/space.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain {
namespace detail {

template <class A>
concept Sized = std::floating_point<typename A::value_type> && requires(const A a) {
  { a.rows() } -> std::convertible_to<Index>;
};

template <class A, class Space>
using VectorFor = View<typename A::value_type*, typename Space::Memory>;

/// Stands for any function of the column.
template <class T>
struct AnyVector {
  REFRAIN_FUNCTION T operator()(Index) const { return 0; }
};

template <class T>
struct UnitVector {
  Index one;
  REFRAIN_FUNCTION T operator()(Index j) const { return j == one ? 1 : 0; }
};

/// An operator with `times(i, v)`: row i times the vector whose entry j is `v(j)`. Kernels copy it.
template <class A>
concept RowOperator =
    Sized<A> && requires(const A a, Index i, AnyVector<typename A::value_type> v) {
      { a.times(i, v) } -> std::convertible_to<typename A::value_type>;
    };

/// An operator whose rows are shared among `lanes()` threads by `times(team, i, v)`.
template <class A, class Space>
concept TeamOperator = Sized<A> && requires(const A a, const typename Space::Team team, Index i,
                                            AnyVector<typename A::value_type> v) {
  { a.lanes() } -> std::convertible_to<int>;
  { a.times(team, i, v) } -> std::convertible_to<typename A::value_type>;
};

/// An operator with `apply(space, in, out)`, which queues `out = A in`. A solver records it anew
/// for each solve, unless it declares `is_steady`, promising that `apply` always queues the same.
template <class A, class Space>
concept OpaqueOperator = Sized<A> && requires(const A a, const Space space, VectorFor<A, Space> v) {
  a.apply(space, v, v);
};

}  // namespace detail

/// A square matrix or preconditioner, known by its product with a vector.
///
/// It has `value_type`, `rows()` and one of three forms of product. `times(i, v)` gives row `i`
/// times the vector whose entry `j` is `v(j)`; kernels copy such an operator, and a solver can fuse
/// it. `lanes()` with `times(team, i, v)` does the same with a team of `lanes()` threads for each
/// row. `apply(space, in, out)` queues `out = A in`; a solver records it anew for each solve,
/// unless `static constexpr bool is_steady = true` promises that it always queues the same work.
template <class A, class Space>
concept Operator =
    detail::TeamOperator<A, Space> || detail::RowOperator<A> || detail::OpaqueOperator<A, Space>;

/// An Operator that stands for `batch_size()` independent systems of one size. It is their
/// block-diagonal matrix, so its rows and columns are numbered through all of them.
template <class A>
concept BatchOperator = requires(const A a) {
  { a.batch_size() } -> std::convertible_to<Index>;
};

/// The identity, for a solver without a preconditioner.
struct NoPreconditioner {
  /// Queues `out = in`. It can be recorded.
  template <ExecutionSpace Space, class In, class Out>
  static void apply(const Space& space, const In& in, const Out& out) {
    deep_copy(space, out, in);
  }
};

namespace detail {

/// A RowOperator that declares `is_diagonal`, promising that row i reads only `v(i)`. Its product
/// needs no step of its own.
template <class A>
concept DiagonalOperator = A::is_diagonal && RowOperator<A>;

template <class A, class Space>
concept RowWise = TeamOperator<A, Space> || RowOperator<A>;

/// The library's own operators may give each solver a copy to work with, which has its own scratch
/// memory, so that solvers can share the operator across queues and branches.
template <class A, class Space>
concept HasWorkingCopy =
    Sized<A> && requires(const A a, const Space space) { a.detail_working_copy(space); };

template <class Space, class A>
auto working_copy(const Space& space, const A& a) {
  if constexpr (HasWorkingCopy<A, Space>)
    return a.detail_working_copy(space);
  else
    return a;
}

template <class Space, class A>
using WorkingCopy = decltype(working_copy(std::declval<Space>(), std::declval<A>()));

/// A RowOperator whose rows read only their own block. `detail_teams()` has a team for each block,
/// and `detail_block(k)` is an operator for the `size` rows of one, from its `first`.
template <class M>
concept BlockDiagonal = requires(const M m) { m.detail_block(Index{}); };

/// An operator that expands to statements: `detail_expand(out, in, use)` returns
/// `use(statements...)`.
template <class M>
concept Composite = M::detail_is_composite;

/// A working copy that needs more than one step. Its `product_steps(in, rows)` and
/// `residual_steps(x, rows)` give them, where `rows(a)` is the step over the rows of any `a`.
template <class A>
concept LaysOutSteps = A::detail_lays_out_steps;

template <class A>
concept DeclaredSteady = A::is_steady;

/// Whether a recording of the operator's product can be reused by later solves.
template <class A, class Space>
concept Steady = std::same_as<A, NoPreconditioner> || RowWise<A, Space> || DeclaredSteady<A>;

/// This rank's diagonal block of a distributed matrix, or any other operator itself.
template <class A>
const auto& own_block(const A& a) {
  if constexpr (requires { a.detail_own_block(); })
    return a.detail_own_block();
  else
    return a;
}

template <class A>
using OwnBlock = std::remove_cvref_t<decltype(own_block(std::declval<A>()))>;

/// An operator whose entries are on a device while the space's kernels run on the host, or the
/// reverse.
template <class A, class Space>
concept OutOfReach = A::detail_on_host != Space::Memory::host_accessible;

/// The checks of an operator that need no wait. Throws if it is not square.
template <class Space, class A>
void check_usable([[maybe_unused]] const A& a) {
  static_assert(!OutOfReach<OwnBlock<A>, Space>,
                "this matrix or preconditioner is in another space's memory: make it on this one");
  if constexpr (requires { a.detail_check_square(); }) a.detail_check_square();
}

/// Also lets an operator check its contents, which may wait.
template <class Space, class A>
void validate_operator(const Space& space, const A& a) {
  check_usable<Space>(a);
  if constexpr (requires { a.detail_validate(space); }) a.detail_validate(space);
}

}  // namespace detail

/// A preconditioner `M` for the operator `A`: NoPreconditioner, or an Operator with the same
/// `value_type`.
template <class M, class A, class Space>
concept Preconditions =
    std::same_as<M, NoPreconditioner> ||
    (Operator<M, Space> && std::same_as<typename M::value_type, typename A::value_type>);

}  // namespace refrain
