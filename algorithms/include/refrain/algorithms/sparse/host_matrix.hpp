#pragma once

#include <concepts>
#include <string_view>
#include <vector>

#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain {

/// A sparse matrix of any shape in CSR form, in host memory.
///
/// One that the library reads or generates has each row's column indices sorted and distinct.
struct HostMatrix {
  /// The number of rows.
  Index rows = 0;
  /// The number of columns.
  Index columns = 0;
  /// The row offsets: row i has the entries `offsets[i]` to `offsets[i + 1] - 1`.
  std::vector<int> offsets = {0};
  /// The column of each entry, counted from 0.
  std::vector<int> column_indices = {};
  /// The value of each entry.
  std::vector<double> values = {};
};

/// One entry of a matrix in coordinate (COO) form.
template <std::floating_point T = double>
struct Triplet {
  /// The row, counted from 0.
  Index row;
  /// The column, counted from 0.
  Index column;
  /// The value.
  T value;
};

namespace detail {

/// Triplets as CSR, sorted by column. Entry e is the sum of the triplets numbered
/// `order[groups[e]]` to `order[groups[e + 1] - 1]`.
struct SortedTriplets {
  std::vector<Index> offsets;
  std::vector<int> columns;
  std::vector<Index> groups, order;
};

/// Throws, naming the triplet, if one lies outside a square matrix of `rows`. `T` is double or
/// float.
template <class T>
SortedTriplets sort_triplets(Index rows, const std::vector<Triplet<T>>& triplets);

/// Throws unless the arrays describe a matrix of the stated size.
void check_arrays(std::string_view operation, const HostMatrix& matrix);
/// Throws unless the matrix is square, and has an offset for each row.
void check_square(std::string_view operation, const HostMatrix& matrix);

}  // namespace detail

/// Copies a square HostMatrix to the space's memory, with values of type `T`, and waits. The result
/// owns its arrays. Throws if the matrix is malformed.
template <std::floating_point T = double, ExecutionSpace Space>
CsrView<T, typename Space::Memory> to_csr_view(const Space& space, const HostMatrix& matrix) {
  detail::check_square("to_csr_view", matrix);
  detail::check_arrays("to_csr_view", matrix);
  return {detail::upload<int>(space, "matrix offsets", matrix.offsets),
          detail::upload<int>(space, "matrix columns", matrix.column_indices),
          detail::upload<T>(space, "matrix values", matrix.values)};
}

}  // namespace refrain
