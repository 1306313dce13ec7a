#pragma once

// Questions about a HostMatrix whose rows are sorted.

#include <refrain/algorithms/sparse/host_matrix.hpp>

namespace refrain::cli {

/// 0 if none is stored.
double entry(const HostMatrix& a, Index row, Index column);

/// Whether the matrix equals its transpose, to a tolerance relative to the entry or its diagonals.
bool is_symmetric(const HostMatrix& a, double tolerance = 0);

/// How many diagonal entries are zero or absent.
Index zero_diagonals(const HostMatrix& a);

struct RowLengths {
  int shortest = 0, longest = 0;
  double mean = 0;
};
RowLengths row_lengths(const HostMatrix& a);

}  // namespace refrain::cli
