#pragma once

#include <concepts>

#include <refrain/algorithms/diagonal.hpp>

namespace refrain {

/// The preconditioner that divides by a matrix's diagonal, as it was at construction or the last
/// `update`. Copies share it.
template <std::floating_point T, MemoryKind Memory>
class Jacobi {
 public:
  /// The type of an entry.
  using value_type = T;
  /// Row i reads only entry i, so a solver applies it without a step of its own.
  static constexpr bool is_diagonal = true;

  /// Allocates one vector, and waits. Throws, naming the row, if a diagonal entry is 0 or absent.
  template <detail::SpaceWith<Memory> Space, detail::HasDiagonal<T> A>
  Jacobi(const Space& space, const A& a) : inverse_(detail::inverse_diagonal(space, "Jacobi", a)) {}

  /// Takes the diagonal anew. It can be recorded, so a zero cannot throw: solves are `non_finite`.
  template <detail::SpaceWith<Memory> Space, detail::HasDiagonal<T> A>
  void update(const Space& space, const A& a) const {
    detail::collectively(space,
                         [&, this] { detail::check_update_rows("Jacobi", rows(), a.rows()); });
    parallel_for(space, "invert diagonal", rows(),
                 detail::InvertDiagonal<A, View<T*, Memory>>{a, inverse_});
  }

  /// The number of rows, and of columns.
  REFRAIN_FUNCTION Index rows() const { return inverse_.size(); }

  /// `v(i)` over the diagonal entry of row i.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return inverse_(i) * detail::entry_of(v, i);
  }

 private:
  View<T*, Memory> inverse_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, class A>
Jacobi(Space, A) -> Jacobi<typename A::value_type, typename Space::Memory>;

}  // namespace refrain
