#pragma once

#include <cmath>
#include <concepts>
#include <string_view>

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/linear/detail/sums.hpp>

namespace refrain {

/// How a Jacobi preconditioner treats diagonal entries that are not positive.
struct JacobiOptions {
  /// Whether to use their absolute values, which gives MINRES a positive definite preconditioner.
  bool absolute = false;
  /// Whether to replace a 0 by the row's largest magnitude. It is replaced by 1 if the row is all
  /// zeros, or the operator is not one of the library's.
  bool fill_zeros = false;
};

namespace detail {

/// An operator of `T` whose `diagonal(i)` kernels can call.
template <class A, class T>
concept HasDiagonal = Sized<A> && requires(const A a, Index i) {
  { a.diagonal(i) } -> std::same_as<T>;
};

[[noreturn]] void fail_zero_diagonal(std::string_view preconditioner, Index row);
/// Throws unless a preconditioner of `rows` is updated from a matrix of as many.
void check_update_rows(std::string_view preconditioner, Index rows, Index matrix_rows);

/// inverse_i = 1 / A_ii. As a reduction it also finds the first row where A_ii is 0.
template <class A, class Vector, class T = typename Vector::value_type>
struct InvertDiagonal {
  A a;
  Vector inverse;
  JacobiOptions options = {};

  template <class... Least>
  REFRAIN_FUNCTION void operator()(Index i, Least&... first_zero) const {
    T entry = diagonal_of(a, i);
    if (options.fill_zeros && is_zero(entry)) {
      if constexpr (requires { a.detail_row_size(SoloTeam<>(i), i); })
        entry = static_cast<T>(a.detail_row_size(SoloTeam<>(i), i).largest);
      if (is_zero(entry)) entry = 1;
    }
    inverse(i) = 1 / (options.absolute ? std::fabs(entry) : entry);
    ((first_zero = is_zero(entry) && i < first_zero ? i : first_zero), ...);
  }
};

/// Allocates and waits. Throws, in the name of `preconditioner`, if a diagonal entry is 0.
template <class Space, class A>
VectorFor<A, Space> inverse_diagonal(const Space& space, std::string_view preconditioner,
                                     const A& a, const JacobiOptions& options = {}) {
  return collectively(space, [&] {
    validate_operator(space, a);
    const Index first_row = first_of(space, a.rows());
    VectorFor<A, Space> inverse(space, "inverse diagonal", a.rows());
    Index zero = 0;
    parallel_reduce(
        local_of(space), "invert diagonal", inverse.size(), Min<Index>{},
        InvertDiagonal<OwnBlock<A>, VectorFor<A, Space>>{own_block(a), inverse, options}, zero);
    if (zero < inverse.size() && !BatchOperator<A>)
      fail_zero_diagonal(preconditioner, first_row + zero);
    return inverse;
  });
}

/// The operator with these entries on its diagonal.
template <class T, class Memory>
struct Diagonal {
  using value_type = T;
  static constexpr bool is_diagonal = true;
  View<T*, Memory> entries;

  REFRAIN_FUNCTION Index rows() const { return entries.size(); }
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return entries(i) * entry_of(v, i);
  }
};

}  // namespace detail

/// The Jacobi preconditioner, which divides by a matrix's diagonal.
///
/// It keeps the diagonal as it was at construction or the last `update`. Copies share it.
template <std::floating_point T, MemoryKind Memory>
class Jacobi {
 public:
  /// The type of an entry.
  using value_type = T;
  /// Row i reads only entry i, so a solver applies it without a step of its own.
  static constexpr bool is_diagonal = true;

  /// Inverts the diagonal of `a`, and waits. It allocates one vector. Throws, naming the row, if a
  /// diagonal entry is 0 or absent; in a batch, that system's solves end as `non_finite` instead.
  template <detail::SpaceWith<Memory> Space, detail::HasDiagonal<T> A>
  Jacobi(const Space& space, const A& a, const JacobiOptions& options = {})
      : inverse_{detail::inverse_diagonal(space, "Jacobi", a, options)}, options_(options) {}

  /// Queues the inversion of the diagonal of a matrix with new values. It can be recorded, so it
  /// cannot throw for a zero: later solves end as `non_finite`.
  template <detail::SpaceWith<Memory> Space, detail::HasDiagonal<T> A>
  void update(const Space& space, const A& a) const {
    detail::collectively(space,
                         [&, this] { detail::check_update_rows("Jacobi", rows(), a.rows()); });
    parallel_for(space, "invert diagonal", rows(),
                 detail::InvertDiagonal<detail::OwnBlock<A>, View<T*, Memory>>{
                     detail::own_block(a), inverse_.entries, options_});
  }

  /// The number of rows, and of columns.
  REFRAIN_FUNCTION Index rows() const { return inverse_.rows(); }

  /// `v(i)` over the diagonal entry of row i.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return inverse_.times(i, v);
  }

  /// Queues `out = M in`. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    detail::apply_by_rows(space, "Jacobi", inverse_, in, out);
  }

  static constexpr bool detail_on_host = Memory::host_accessible;

 private:
  detail::Diagonal<T, Memory> inverse_;
  JacobiOptions options_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, class A>
Jacobi(Space, A, JacobiOptions = {}) -> Jacobi<typename A::value_type, typename Space::Memory>;

}  // namespace refrain
