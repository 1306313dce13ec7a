#include <string>
#include <utility>
#include <vector>

#include <refrain/algorithms/sparse/csr_matrix.hpp>
#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/core/base/error.hpp>

#include "assembly.hpp"

namespace refrain::detail {

void check_csr_lengths(std::string_view matrix, Index offsets, Index columns, Index values) {
  if (offsets < 1) fail(matrix, {}, "the offsets need rows + 1 elements, but are empty");
  if (offsets - 1 > max_csr_size) fail(matrix, {}, "it holds at most ", max_csr_size, " rows");
  if (columns != values)
    fail(matrix, {}, "there are ", columns, " columns but ", values, " values");
}

// Fitted to six public matrices on Hopper: rows of up to 10 entries are best left to one thread, a
// team of 2 loses more to its shuffles than it gains, and otherwise a thread should have about 8.
int csr_team_size(Index rows, Index nonzeros) {
  if (nonzeros <= 10 * rows) return 1;
  int lanes = 4;
  while (lanes < 32 && nonzeros > 8 * rows * lanes) lanes *= 2;
  return lanes;
}

int sparse::threads_per_row(Index rows, Index entries, Capacity capacity, int share) {
  int lanes = 1;
  const auto wants_more = [&] {
    const bool idle = 2 * lanes * rows <= capacity.threads;
    return entries > (idle ? std::min(share / 2, 4) : share) * lanes * rows;
  };
  while (lanes < capacity.lanes && wants_more()) lanes *= 2;
  return lanes;
}

namespace {

void check_offset_count(std::string_view operation, const HostMatrix& matrix) {
  if (matrix.rows < 0 || std::ssize(matrix.offsets) != matrix.rows + 1)
    fail(operation, {}, "a HostMatrix needs rows + 1 offsets");
}

}  // namespace

void check_arrays(std::string_view operation, const HostMatrix& matrix) {
  in_range(operation, {}, "the number of columns", matrix.columns, 0, max_csr_size);
  check_offset_count(operation, matrix);
  check_csr(operation, matrix.offsets, matrix.column_indices, std::ssize(matrix.values),
            matrix.columns);
}

void check_square(std::string_view operation, const HostMatrix& matrix) {
  if (matrix.rows != matrix.columns)
    fail(operation, {}, "the matrix must be square, not ", matrix.rows, " x ", matrix.columns);
  check_offset_count(operation, matrix);
}

void sparse::check_sorted(std::string_view operation, const HostMatrix& matrix) {
  check_arrays(operation, matrix);
  for (Index i = 0; i < matrix.rows; ++i)
    for (int k = matrix.offsets[i] + 1; k < matrix.offsets[i + 1]; ++k)
      if (matrix.column_indices[k] <= matrix.column_indices[k - 1])
        fail(operation, {}, "row ", i, " has column ", matrix.column_indices[k], " after ",
             matrix.column_indices[k - 1], " (counting from 0), but its columns must rise");
}

void sparse::check_operands(Index rows, Index columns, const Footprint& in, const Footprint& out) {
  if (in.size != columns || out.size != rows)
    fail("CsrMatrix", {}, "the matrix is ", rows, " x ", columns, ", but ", in_quotes(in.label),
         " holds ", in.size, " elements and ", in_quotes(out.label), " holds ", out.size);
  if (overlap(in, out))
    fail("CsrMatrix", {}, in_quotes(in.label), " overlaps ", in_quotes(out.label));
}

void refuse_repeated_columns(std::string_view operation, std::span<const int> offsets,
                             std::span<const int> columns) {
  const int rows = static_cast<int>(offsets.size()) - 1;
  std::vector<int> last_row_with(rows, -1);
  for (int i = 0; i < rows; ++i)
    for (int k = offsets[i]; k < offsets[i + 1]; ++k)
      if (std::exchange(last_row_with[columns[k]], i) == i)
        fail(operation, {}, "row ", i, " has column ", columns[k],
             " twice (counting from 0); sum such entries first");
}

namespace {

template <class T>
void check_places(Index rows, const std::vector<Triplet<T>>& triplets) {
  in_range("SparseMatrix", {}, "rows", rows, 0, max_csr_size);
  for (std::size_t k = 0; k < triplets.size(); ++k)
    if (const auto& [i, j, value] = triplets[k]; i < 0 || i >= rows || j < 0 || j >= rows)
      fail("SparseMatrix", {}, "triplet ", k, " is at (", i, ", ", j,
           "), but rows and columns count from 0 to ", rows - 1);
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
  Index seen = 0;
  a.merge_places([&](Index, bool is_new, Index number) {
    if (is_new) groups.push_back(seen);
    a.payload[seen++] = number;
  });
  groups.push_back(seen);
  return {std::move(a.offsets), std::move(a.columns), std::move(groups), std::move(a.payload)};
}

template SortedTriplets sort_triplets(Index, const std::vector<Triplet<double>>&);
template SortedTriplets sort_triplets(Index, const std::vector<Triplet<float>>&);

}  // namespace refrain::detail
