#pragma once

// Where a SparseMatrix puts its entries. This is host code, which looks only at the rows' lengths.

#include <span>
#include <vector>

#include <refrain/core/space.hpp>

namespace refrain::detail::sparse {

/// The lanes that work on one slice, on a device.
inline constexpr int slice_lanes = 32;

/// On a device the short rows lie in slices, each of `slice_lanes / lanes` rows and padded to its
/// longest. A slice is stored in rounds of one entry for each lane, so that neighbouring lanes read
/// neighbouring entries. Otherwise they are CSR. The long rows lie apart, in pieces.
struct Layout {
  /// The lanes that share a short row.
  int lanes = 1;
  bool sliced = false;
  /// The most entries of a short row.
  Index longest = 0;
  /// The entries of all short rows, padding included.
  Index slots = 0;
  /// Where each slice or row starts, and the last ends. Empty if each takes `even_slots`.
  std::vector<Index> starts;
  Index even_slots = 0;

  /// Row i has the pieces `first_pieces[i]` to `first_pieces[i + 1] - 1`. Empty without long rows.
  std::vector<int> first_pieces;
  /// Where each piece starts, and the last ends, among the long rows' entries.
  std::vector<Index> piece_starts = {0};
  /// Where each piece starts among the CSR, and whose it is.
  std::vector<Index> piece_sources;
  std::vector<int> piece_rows;
};

/// CSR rows in host memory, whose columns may be negative or beyond the rows.
template <class T>
struct WideRows {
  std::span<const Index> offsets;
  std::span<const int> columns;
  std::span<const T> values;
};

void check_update_size(Index expected, Index given);

Layout choose_layout(std::span<const Index> offsets, Capacity capacity);

}  // namespace refrain::detail::sparse
