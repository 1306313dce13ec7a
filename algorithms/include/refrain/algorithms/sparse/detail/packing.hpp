#pragma once

// The kernels that move CSR into a SparseMatrix's storage.

#include <refrain/algorithms/sparse/detail/storage.hpp>
#include <refrain/core/patterns/patterns.hpp>

namespace refrain::detail::sparse {

/// Where each row and each piece starts in the given CSR arrays.
template <class Memory>
struct Sources {
  View<const Index*, Memory> of_row, of_piece;
  Index longest = 0;

  /// The entries of row i that go to its slice.
  REFRAIN_FUNCTION int short_length(Index i) const {
    const Index length = of_row(i + 1) - of_row(i);
    return length > longest ? 0 : static_cast<int>(length);
  }
};

template <class Memory, class Columns>
struct MeasureSpread {
  Sources<Memory> sources;
  Columns columns;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, ColumnSpread& spread) const {
    const Index i = team.index(), first = sources.of_row(i),
                above = sources.of_row(i > 0 ? i - 1 : 0);
    spread = spread + team_sum<ColumnSpread>(team, 0, sources.short_length(i), [&, this](int k) {
               const Index column = columns(first + k);
               const auto gap = [&](Index other) {
                 return column < other ? other - column : column - other;
               };
               const bool near =
                   (k > 0 && gap(columns(first + k - 1)) < 4) || gap(columns(above + k)) < 4;
               return ColumnSpread{gap(i), near ? 0 : 1};
             });
  }
};

/// Packs the columns.
template <class Columns>
struct PutColumn {
  Columns columns;

  template <class T, class Memory>
  REFRAIN_FUNCTION void operator()(const SlicedEllpack<T, Memory>& to, Index slot, Index row,
                                   Index entry) const {
    const Index column = entry < 0 ? row : static_cast<Index>(columns(entry));
    if (to.narrow)
      to.deltas(slot) = static_cast<ColumnDelta>(column - row);
    else
      to.columns(slot) = static_cast<int>(column);
  }
  template <class T, class Memory>
  REFRAIN_FUNCTION void operator()(const Pieces<T, Memory>& to, Index slot, Index entry) const {
    to.columns(slot) = static_cast<int>(columns(entry));
  }
};

/// Which triplets add up to each entry: `order(groups(entry))` to `order(groups(entry + 1) - 1)`.
/// Both are empty for a matrix that was given in CSR.
template <class Memory>
struct Assembly {
  View<const Index*, Memory> groups, order;
};

/// Packs the values.
template <class T, class Memory>
struct PutValue {
  View<const T*, Memory> values;
  Assembly<Memory> assembly;

  REFRAIN_FUNCTION void operator()(const SlicedEllpack<T, Memory>& to, Index slot, Index,
                                   Index entry) const {
    if (entry >= 0) to.values(slot) = value_of(entry);
  }
  REFRAIN_FUNCTION void operator()(const Pieces<T, Memory>& to, Index slot, Index entry) const {
    to.values(slot) = value_of(entry);
  }

  REFRAIN_FUNCTION T value_of(Index entry) const {
    if (assembly.groups.size() == 0) return values(entry);
    T sum = 0;
    for (Index k = assembly.groups(entry); k < assembly.groups(entry + 1); ++k)
      sum += values(assembly.order(k));
    return sum;
  }
};

/// `put(slices, slot, row, entry)` for each slot of a row, with an entry of -1 for padding.
template <class T, class Memory, class Put>
struct PackRow {
  SlicedEllpack<T, Memory> slices;
  Sources<Memory> sources;
  Put put;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index(), first = sources.of_row(i);
    const int length = sources.short_length(i);
    const Slots row = slices.slots(i);
    team.for_each(row.count,
                  [&, this](int k) { put(slices, row[k], i, k < length ? first + k : -1); });
  }
};

/// `put(pieces, slot, entry)` for each slot of a piece.
template <class T, class Memory, class Put>
struct PackPiece {
  Pieces<T, Memory> pieces;
  Sources<Memory> sources;
  Put put;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index piece = team.index(), start = pieces.starts(piece), first = sources.of_piece(piece);
    team.for_each(pieces.starts(piece + 1) - start,
                  [&, this](Index k) { put(pieces, start + k, first + k); });
  }
};

/// Stores the RowSize of each piece.
template <class T, class Memory>
struct MeasurePiece {
  Pieces<T, Memory> pieces;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index piece = team.index();
    const auto size = pieces.template sum<RowSize>(in_row_order(team, pieces.lanes), piece,
                                                   piece + 1, SizeIn{pieces.rows(piece)});
    if (team.lane() == 0) pieces.sizes(piece) = size;
  }
};

}  // namespace refrain::detail::sparse
