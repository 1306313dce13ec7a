#include <string>
#include <utility>
#include <vector>

#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/core/base/error.hpp>

#include "assembly.hpp"

namespace refrain::detail {

void check_csr_lengths(std::string_view matrix, Index offsets, Index columns, Index values) {
  if (offsets < 1) fail(matrix, {}, "the offsets need rows + 1 elements, but are empty");
  if (offsets - 1 > max_csr_size)
    fail(matrix, {}, "it holds at most " + std::to_string(max_csr_size) + " rows");
  if (columns != values)
    fail(matrix, {},
         "there are " + std::to_string(columns) + " columns but " + std::to_string(values) +
             " values");
}

void check_csr_entries(Index entries) {
  if (entries > max_csr_size)
    fail("CsrView", {}, "it holds at most " + std::to_string(max_csr_size) + " entries");
}

void fail_csr_ends(std::string_view matrix, Index first, Index last, Index entries) {
  fail(matrix, {},
       "the offsets must rise from 0 to " + std::to_string(entries) +
           ", the number of entries, not from " + std::to_string(first) + " to " +
           std::to_string(last));
}

void fail_csr_order(std::string_view matrix, Index row) {
  fail(matrix, {}, "row " + std::to_string(row) + " (counting from 0) ends before it begins");
}

void fail_csr_column(std::string_view matrix, Index row, Index column, Index width) {
  fail(matrix, {},
       "row " + std::to_string(row) + " (counting from 0) has column " + std::to_string(column) +
           ", which is not between 0 and " + std::to_string(width - 1));
}

// Fitted to six public matrices on Hopper: rows of up to 10 entries are best left to one lane, a
// team of 2 loses more to its shuffles than it gains, and otherwise a lane should have about 8.
int csr_lanes(Index rows, Index nonzeros) {
  if (nonzeros <= 10 * rows) return 1;
  int lanes = 4;
  while (lanes < 32 && nonzeros > 8 * rows * lanes) lanes *= 2;
  return lanes;
}

void check_arrays(std::string_view operation, const HostMatrix& matrix) {
  if (matrix.rows < 0 || std::ssize(matrix.offsets) != matrix.rows + 1)
    fail(operation, {}, "a HostMatrix needs rows + 1 offsets");
  check_csr(operation, matrix.offsets, matrix.column_indices, std::ssize(matrix.values),
            matrix.columns);
}

void check_square(std::string_view operation, const HostMatrix& matrix) {
  if (matrix.rows != matrix.columns)
    fail(operation, {},
         "the matrix must be square, not " + std::to_string(matrix.rows) + " x " +
             std::to_string(matrix.columns));
  check_arrays(operation, matrix);
}

void refuse_repeated_columns(std::string_view operation, std::span<const int> offsets,
                             std::span<const int> columns) {
  const int rows = static_cast<int>(offsets.size()) - 1;
  std::vector<int> last_row_with(rows, -1);
  for (int i = 0; i < rows; ++i)
    for (int k = offsets[i]; k < offsets[i + 1]; ++k)
      if (std::exchange(last_row_with[columns[k]], i) == i)
        fail(operation, {},
             "row " + std::to_string(i) + " has column " + std::to_string(columns[k]) +
                 " twice (counting from 0); sum such entries first");
}

namespace {

template <class T>
void check_places(Index rows, const std::vector<Triplet<T>>& triplets) {
  if (rows < 0 || rows > max_csr_size)
    fail("SparseMatrix", {},
         "rows must be between 0 and " + std::to_string(max_csr_size) + ", not " +
             std::to_string(rows));
  for (std::size_t k = 0; k < triplets.size(); ++k)
    if (const auto& [i, j, value] = triplets[k]; i < 0 || i >= rows || j < 0 || j >= rows)
      fail("SparseMatrix", {},
           "triplet " + std::to_string(k) + " is at (" + std::to_string(i) + ", " +
               std::to_string(j) + "), but rows and columns count from 0 to " +
               std::to_string(rows - 1));
}

}  // namespace

template <class T>
SortedTriplets sort_triplets(Index rows, const std::vector<Triplet<T>>& triplets) {
  check_places(rows, triplets);
  Assembled<Index, Index> a(rows, [&](const auto& put) {
    for (Index k = std::ssize(triplets) - 1; k >= 0; --k)
      put(triplets[k].row, static_cast<int>(triplets[k].column), k);
  });
  std::vector<Index> groups;
  Index heard = 0;
  a.merge_places([&](Index, bool is_new, Index number) {
    if (is_new) groups.push_back(heard);
    a.cargo[heard++] = number;
  });
  groups.push_back(heard);
  return {std::move(a.offsets), std::move(a.columns), std::move(groups), std::move(a.cargo)};
}

template SortedTriplets sort_triplets(Index, const std::vector<Triplet<double>>&);
template SortedTriplets sort_triplets(Index, const std::vector<Triplet<float>>&);

}  // namespace refrain::detail
