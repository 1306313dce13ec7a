#pragma once

#include <concepts>
#include <string_view>
#include <vector>

#include <refrain/core/csr_view.hpp>
#include <refrain/core/upload.hpp>

namespace refrain {

/// A sparse matrix in compressed rows, in host memory, as read from a file or generated.
/// Those list each row by increasing column, with no column twice.
struct HostMatrix {
  /// Its size, which need not be square.
  Index rows = 0;
  Index columns = 0;
  /// Row i has the entries `offsets[i]` to `offsets[i + 1] - 1`.
  std::vector<int> offsets = {0};
  /// Of each entry, with columns counted from 0.
  std::vector<int> column_indices = {};
  std::vector<double> values = {};
};

namespace detail {

/// Throws unless the arrays describe a matrix of the stated size.
void check_arrays(std::string_view operation, const HostMatrix& matrix);
/// Throws unless, besides, the matrix is square.
void check_square(std::string_view operation, const HostMatrix& matrix);

}  // namespace detail

/// Copies a square matrix to the space's memory, with values of type `T`, and waits.
/// The result owns its arrays.
template <std::floating_point T = double, ExecutionSpace Space>
CsrView<T, typename Space::Memory> to_csr_view(const Space& space, const HostMatrix& matrix) {
  detail::check_square("to_csr_view", matrix);
  return {detail::upload<int>(space, "matrix offsets", matrix.offsets),
          detail::upload<int>(space, "matrix columns", matrix.column_indices),
          detail::upload<T>(space, "matrix values", matrix.values)};
}

}  // namespace refrain
