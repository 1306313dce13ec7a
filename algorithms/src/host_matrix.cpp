#include <refrain/algorithms/host_matrix.hpp>
#include <refrain/core/error.hpp>

namespace refrain::detail {

void check_arrays(std::string_view operation, const HostMatrix& matrix) {
  const bool fits = matrix.rows >= 0 && std::ssize(matrix.offsets) == matrix.rows + 1 &&
                    matrix.offsets.front() == 0 && std::ranges::is_sorted(matrix.offsets) &&
                    matrix.offsets.back() == std::ssize(matrix.values) &&
                    matrix.column_indices.size() == matrix.values.size();
  if (!fits)
    fail(operation, {},
         "a HostMatrix needs rows + 1 offsets that rise from 0 to the number of values, and a "
         "column index for each value");
  for (const int column : matrix.column_indices)
    if (column < 0 || column >= matrix.columns)
      fail(operation, {},
           "column index " + std::to_string(column) + " is outside a matrix of " +
               std::to_string(matrix.columns) + " columns");
}

void check_square(std::string_view operation, const HostMatrix& matrix) {
  if (matrix.rows != matrix.columns)
    fail(operation, {},
         "the matrix must be square, not " + std::to_string(matrix.rows) + " x " +
             std::to_string(matrix.columns));
  check_arrays(operation, matrix);
}

}  // namespace refrain::detail
