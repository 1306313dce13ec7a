#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include <refrain/algorithms/sparse/host_matrix.hpp>

namespace refrain::detail {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

/// One entry of a matrix, counted from 0.
struct Entry {
  int row;
  int column;
  double value;
};

/// Unlike a vector, it grows without holding its entries twice.
using EntryList = std::deque<Entry>;

/// Sorts entries into CSR, summing duplicates in the order given. Under a symmetry each
/// that is off the diagonal also stands for its mirror image.
HostMatrix assemble(Index rows, Index columns, Symmetry symmetry, EntryList entries);

/// For a file that declares a symmetry yet has entries on both sides of the diagonal: the entries
/// that stand for the matrix, given the file's as a general matrix. It may list each pair once, on
/// either side, or each twice with values that agree. Otherwise this throws, in the name of `file`.
EntryList each_pair_once(const HostMatrix& listed, Symmetry symmetry, const std::string& file);

}  // namespace refrain::detail
