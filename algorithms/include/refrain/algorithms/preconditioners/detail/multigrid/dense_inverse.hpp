#pragma once

// Inverts the coarsest matrix in place by Gauss-Jordan elimination, a block of pivots at a time.
//
// A pivot that is negligible becomes 1, and a negative one changes sign. Either only changes the
// diagonal, so the inverse of a symmetric matrix is always positive definite, and that of a
// singular one still solves each system that has a solution.

#include <cmath>

#include <refrain/algorithms/preconditioners/detail/multigrid/level.hpp>

namespace refrain::detail::multigrid {

inline constexpr int pivots = 8;

template <class Memory>
using Dense = View<double**, Memory, LayoutRight>;

/// Entry (i, j) of a matrix that is padded with zeros.
template <class Memory>
struct Densify {
  Csr<double, Memory> a;
  Dense<Memory> dense;

  REFRAIN_FUNCTION void operator()(Index i, Index j) const {
    const int k = i < a.rows() ? a.find(i, static_cast<int>(j)) : -1;
    dense(i, j) = k < 0 ? 0 : a.values(k);
  }
};

/// The elimination of the pivots from `first`.
template <class Memory>
struct Elimination {
  Dense<Memory> a;
  /// The pivots' rows as they will be, and their columns as they were.
  Dense<Memory> rows, columns;
  double negligible;
  Index first;

  REFRAIN_FUNCTION bool is_pivot(Index i) const { return first <= i && i < first + pivots; }
};

/// Each column's thread solves with the pivot block redundantly, which saves a kernel.
template <class Memory>
struct SolvePivotRows : Elimination<Memory> {
  static constexpr Cost cost = Cost::costly;

  REFRAIN_FUNCTION void operator()(Index j) const {
    const Dense<Memory>& all = this->a;
    const Index from = this->first;
    double block[pivots][pivots + 1];
    for (int i = 0; i < pivots; ++i) {
      for (int c = 0; c < pivots; ++c) block[i][c] = all(from + i, from + c);
      block[i][pivots] = this->is_pivot(j) ? j == from + i : all(from + i, j);
      this->columns(i, j) = all(j, from + i);
    }
    REFRAIN_DETAIL_UNROLL_FULLY
    for (int k = 0; k < pivots; ++k) {
      const double size = std::fabs(block[k][k]), inverse = size <= this->negligible ? 1 : 1 / size;
      for (int c = k + 1; c <= pivots; ++c) {
        block[k][c] *= inverse;
        for (int i = 0; i < pivots; ++i)
          if (i != k) block[i][c] -= block[i][k] * block[k][c];
      }
    }
    for (int i = 0; i < pivots; ++i) this->rows(i, j) = block[i][pivots];
  }
};

/// Updates a strip of column `j` that is as tall as the pivots' block, so that the host vectorises.
template <class Memory>
struct Eliminate : Elimination<Memory> {
  REFRAIN_FUNCTION void operator()(Index block, Index j) const {
    const Index top = block * pivots, size = this->a.extent(1);
    double* const column = &this->a(top, j);
    const double* const factors = &this->columns(0, top);
    const double* const pivot_rows = &this->rows(0, j);
    double entries[pivots];
    if (top == this->first) {
      for (int i = 0; i < pivots; ++i) entries[i] = pivot_rows[i * size];
    } else {
      for (int i = 0; i < pivots; ++i) entries[i] = this->is_pivot(j) ? 0 : column[i * size];
      for (int k = 0; k < pivots; ++k)
        for (int i = 0; i < pivots; ++i) entries[i] -= factors[k * size + i] * pivot_rows[k * size];
    }
    for (int i = 0; i < pivots; ++i) column[i * size] = entries[i];
  }
};

template <class Space>
Dense<typename Space::Memory> room_for_inverse(const Space& space, Index rows) {
  const Index padded = (rows + pivots - 1) / pivots * pivots;
  return {space, without_zeroing, "coarsest inverse", padded, padded};
}

template <class Space, class Memory>
void invert(const Space& space, const Csr<double, Memory>& a, const Dense<Memory>& inverse,
            double negligible) {
  const Index size = inverse.extent(0);
  const MDRange<2, LayoutRight> entries(size, size), strips(size / pivots, size);
  parallel_for(space, "densify", entries, Densify<Memory>{a, inverse});
  Elimination<Memory> block{inverse,
                            {space, without_zeroing, "pivot rows", pivots, size},
                            {space, without_zeroing, "pivot columns", pivots, size},
                            negligible,
                            0};
  for (; block.first < size; block.first += pivots) {
    parallel_for(space, "solve pivot rows", size, SolvePivotRows<Memory>{block});
    parallel_for(space, "eliminate", strips, Eliminate<Memory>{block});
  }
}

}  // namespace refrain::detail::multigrid
