#pragma once

// Matrix-free operators: the finite-difference Laplacians of `poisson2d` and `poisson3d`, with no
// matrix in memory. `v` is any function of the column, so a solver can fuse its own work in.

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

/// On `side` by `side` points, fewer than 2^31 in all: 32-bit division is much faster on a GPU.
struct Laplacian2d {
  using value_type = double;
  int side;

  REFRAIN_FUNCTION int rows() const { return side * side; }
  REFRAIN_FUNCTION double diagonal(rf::Index) const { return 4; }

  template <class Vector>
  REFRAIN_FUNCTION double times(rf::Index row, const Vector& v) const {
    const int i = static_cast<int>(row), x = i % side;
    return 4 * v(i) - (i >= side ? v(i - side) : 0) - (x > 0 ? v(i - 1) : 0) -
           (x + 1 < side ? v(i + 1) : 0) - (i < rows() - side ? v(i + side) : 0);
  }
};

/// On a cube of `side` points along each edge.
struct Laplacian3d {
  using value_type = double;
  int side;

  REFRAIN_FUNCTION int rows() const { return side * side * side; }
  REFRAIN_FUNCTION double diagonal(rf::Index) const { return 6; }

  template <class Vector>
  REFRAIN_FUNCTION double times(rf::Index row, const Vector& v) const {
    const int i = static_cast<int>(row);
    double sum = 6 * v(i);
    for (const int stride : {1, side, side * side}) {
      const int along = i / stride % side;
      sum -= (along > 0 ? v(i - stride) : 0) + (along + 1 < side ? v(i + stride) : 0);
    }
    return sum;
  }
};

}  // namespace example
