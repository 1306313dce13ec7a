#pragma once

#include <vector>

#include <refrain/algorithms/host_matrix.hpp>

namespace refrain::detail {

/// One entry of a matrix, counted from 0.
struct Triplet {
  int row;
  int column;
  double value;
};

/// Sorts entries into compressed rows, summing duplicates in the order given.
HostMatrix assemble(Index rows, Index columns, std::vector<Triplet> entries);

}  // namespace refrain::detail
