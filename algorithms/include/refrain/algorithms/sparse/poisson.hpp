#pragma once

// Finite-difference Laplacians with fixed boundaries: twice the dimension on the diagonal, and -1
// for each neighbour. They throw if the size is negative or beyond a HostMatrix.

#include <string_view>
#include <vector>

#include <refrain/algorithms/sparse/host_matrix.hpp>

namespace refrain {

/// The 3-point Laplacian on a line of `rows` points: 2 on the diagonal, and -1 beside it.
HostMatrix tridiagonal(Index rows);
/// The 5-point Laplacian on a square of `side` by `side` points, with Dirichlet boundaries.
HostMatrix poisson2d(Index side);
/// The 7-point Laplacian on a cube of `side` points along each edge, with Dirichlet boundaries.
HostMatrix poisson3d(Index side);

namespace detail {

/// Generates one of those matrices, a row at a time.
class Laplacian {
 public:
  /// Throws, in the name of `name`, if the size is negative or the entries cannot be counted.
  Laplacian(std::string_view name, int dimensions, Index side);

  Index rows() const { return strides_.back(); }
  int longest_row() const { return 2 * dimensions_ + 1; }

  /// Calls `add(column, value)` for each entry of row i, from left to right.
  template <class Add>
  void row(Index i, const Add& add) const {
    for (int d = dimensions_ - 1; d >= 0; --d)
      if (i / strides_[d] % side_ > 0) add(i - strides_[d], -1.0);
    add(i, 2.0 * dimensions_);
    for (int d = 0; d < dimensions_; ++d)
      if (i / strides_[d] % side_ + 1 < side_) add(i + strides_[d], -1.0);
  }

  /// Throws if it is beyond a HostMatrix.
  HostMatrix whole() const;

 private:
  std::string_view name_;
  int dimensions_;
  Index side_;
  std::vector<Index> strides_ = {1};
};

}  // namespace detail
}  // namespace refrain
