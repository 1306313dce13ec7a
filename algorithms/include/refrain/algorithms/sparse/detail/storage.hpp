#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/sparse/detail/layout.hpp>
#include <refrain/algorithms/sparse/detail/row_order.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain::detail::sparse {

/// CSR rows in host memory, whose columns may be negative or beyond the rows.
template <class T>
struct WideRows {
  std::span<const Index> offsets;
  std::span<const int> columns;
  std::span<const T> values;
};

// A SparseMatrix as kernels read it.

/// The bandwidth and the locality of the short rows.
struct ColumnSpread {
  /// The greatest distance of a column from the diagonal.
  Index reach = 0;
  /// The entries whose column is near neither the previous one in the row nor the one in the row
  /// above, and which so read a cache line of their own.
  Index scattered = 0;

  REFRAIN_FUNCTION friend ColumnSpread operator+(const ColumnSpread& a, const ColumnSpread& b) {
    return {a.reach < b.reach ? b.reach : a.reach, a.scattered + b.scattered};
  }
};

/// A column index minus its row index.
using ColumnDelta = std::int16_t;

/// Where a row's entries are: in rounds of `2^threads_log2`, which start `slice_threads` apart.
struct Slots {
  Index first;
  int threads_log2, count;

  REFRAIN_FUNCTION Index operator[](int k) const {
    return first + (k >> threads_log2) * slice_threads + (k & ((1 << threads_log2) - 1));
  }
};

/// Prefetches, on the host, what a later row will read. The hardware prefetcher stops at the end of
/// each page.
template <class Array>
REFRAIN_FUNCTION void fetch_ahead([[maybe_unused]] const Array& array, [[maybe_unused]] Index k) {
#ifndef REFRAIN_DETAIL_ON_DEVICE
  constexpr Index distance = 256;
  __builtin_prefetch(array.data() + (k + distance < array.size() ? k + distance : k));
#endif
}

/// The short rows. Padding is a 0 on the diagonal.
template <class T, class Memory>
struct SlicedEllpack {
  static constexpr int slice_log2 = std::countr_zero(unsigned{slice_threads});

  /// CSR rows count as slices of one row, which need not end with a whole round.
  int threads_log2 = slice_log2;
  /// The team size for which `times` reads whole rounds, or 0.
  int round_threads = 0;
  /// The slots of each slice, or -1 if they differ and `starts` has them.
  int even_slots = 0;
  /// Whether `deltas` stands in for `columns`.
  bool narrow = false;
  /// Whether to prefetch values. With scattered columns the cache is busy already, and it would
  /// cost 8%.
  bool prefetches = false;
  View<const Index*, Memory> starts;
  View<ColumnDelta*, Memory> deltas;
  View<int*, Memory> columns;
  View<T*, Memory> values;

  SlicedEllpack() = default;
  /// Allocates them.
  template <class Space>
  SlicedEllpack(const Space& space, const Layout<Memory>& layout, const ColumnSpread& spread)
      : threads_log2(layout.sliced ? std::countr_zero(unsigned(layout.lanes)) : slice_log2),
        round_threads(layout.sliced ? layout.lanes : 0),
        even_slots(layout.starts.size() == 0 ? static_cast<int>(layout.even_slots) : -1),
        narrow(spread.reach <= highest<ColumnDelta>),
        prefetches(4 * spread.scattered < layout.slots),
        starts(layout.starts),
        deltas(space, "matrix deltas", narrow ? layout.slots + batch_slots : 0),
        columns(space, "matrix columns", narrow ? 0 : layout.slots + batch_slots),
        values(space, "matrix values", layout.slots) {}

  REFRAIN_FUNCTION Slots slots(Index i) const {
    const int log2 =
        Memory::host_accessible ? slice_log2 : threads_log2;  // a constant for the host
    const auto [start, size] = slice(static_cast<int>(i) >> (slice_log2 - log2));
    return {start + ((i << log2) & (slice_threads - 1)), log2, size >> (slice_log2 - log2)};
  }

  REFRAIN_FUNCTION RowEntry entry(Index i, int k) const {
    const Index slot = slots(i)[k];
    return {narrow ? static_cast<int>(i) + deltas(slot) : columns(slot), values(slot)};
  }

  /// The sum over row i of `term(value, column)`.
  template <class Total, class Team, class Term>
  REFRAIN_DETAIL_PER_ROW Total detail_sum(const Team& team, Index i, const Term& term) const {
    const Slots row = slots(i);
    return team_sum<Total>(team, 0, row.count, [&, this](int k) {
      return term(values(row[k]), narrow ? i + deltas(row[k]) : columns(row[k]));
    });
  }

  /// Row i times `v`.
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    const Sharers lanes = detail_sharers(team);
    if constexpr (Memory::host_accessible) {
      const Slots row = slots(i);
      const auto add_up = [&, this](const auto& from, Index origin) {
        fetch_ahead(values, row.first);
        fetch_ahead(from, row.first);
        const auto term = [&, this](Index k) { return values(k) * entry_of(v, origin + from(k)); };
        const Index end = row.first + row.count, step = lanes.count;
        Index k = row.first + lanes.rank;
        T total = 0;
        for (; k + step < end; k += 2 * step) total = total + term(k) + term(k + step);
        return detail_joined(team, Sum<T>{}, k < end ? total + term(k) : total);
      };
      return narrow ? add_up(deltas, i) : add_up(columns, 0);
    } else if (lanes.count == round_threads) {
      const int row = static_cast<int>(i),
                rows_log2 = lanes.count == 1 ? slice_log2 : slice_log2 - threads_log2;
      const auto [start, size] = slice(row >> rows_log2);
      const Index first = start + (row & ((1 << rows_log2) - 1)) * lanes.count + lanes.rank;
      return detail_joined(team, Sum<T>{}, add_rounds(row, first, size, v));
    } else {
      return detail_sum<T>(team, i, Times<T, Vector>{v});
    }
  }
  template <class Vector>
  REFRAIN_FUNCTION T times(const EmulatedTeam& team, Index i, const Vector& v) const {
    return team.lanes == 1 ? times(SoloTeam<>(i), i, v)
                           : detail_sum<T>(team, i, Times<T, Vector>{v});
  }

 private:
  /// How many entries a thread of a device has in flight. More would not fit in its registers.
  static constexpr int batch = 5, batch_slots = batch * slice_threads;

  struct Run {
    Index start;
    int size;
  };
  REFRAIN_FUNCTION Run slice(int number) const {
    if (even_slots >= 0) return {Index{number} * even_slots, even_slots};
    const Index start = starts(number);
    return {start, static_cast<int>(starts(number + 1) - start)};
  }

  /// Prefetches all of a batch's values for the warp. Short of registers, nvcc delays some of their
  /// loads until others return, which costs CG 4% from a million rows on an H100.
  REFRAIN_FUNCTION static void fetch_batch([[maybe_unused]] const T* own) {
#ifdef __CUDA_ARCH__
    asm volatile(
        "prefetch.global.L2 [%0];" ::"l"(own + (batch - 1) * (threadIdx.x % slice_threads)));
#endif
  }

  /// One thread's part of a slice of `size` slots. A batch loads its columns and values and then
  /// `v`, so it pays the memory latency twice. It may load columns past the slice, which takes less
  /// address arithmetic than a test for each.
  template <class Vector>
  REFRAIN_FUNCTION T add_rounds(int row, Index first, int size, const Vector& v) const {
    const T* value = values.data() + first;
    T total = 0;
    REFRAIN_DETAIL_NO_UNROLL
    for (; size > 0; size -= batch_slots, first += batch_slots, value += batch_slots) {
      const auto stored = [&](int u) { return u * slice_threads < size; };
      int js[batch];
      if (prefetches) fetch_batch(value);
      T factors[batch], entries[batch];
      for (int u = 0; u < batch; ++u) factors[u] = stored(u) ? value[u * slice_threads] : 0;
      if (narrow)
        for (int u = 0; u < batch; ++u) js[u] = row + deltas(first + u * slice_threads);
      else
        for (int u = 0; u < batch; ++u) js[u] = columns(first + u * slice_threads);
      for (int u = 0; u < batch; ++u) entries[u] = entry_of(v, stored(u) ? js[u] : row);
      for (int u = 0; u < batch; ++u) total += factors[u] * entries[u];
    }
    return total;
  }
};

/// The long rows.
template <class T, class Memory>
struct Pieces {
  /// The threads that share a piece.
  static constexpr int lanes = 32;

  View<const int*, Memory> of_row;
  View<const Index*, Memory> starts;
  View<int*, Memory> columns;
  View<T*, Memory> values;
  /// Each piece's row, and its RowSize.
  View<const int*, Memory> rows;
  View<RowSize*, Memory> sizes;

  Pieces() = default;
  template <class Space>
  Pieces(const Space& space, const Layout<Memory>& layout)
      : of_row(layout.first_pieces),
        starts(layout.piece_starts),
        columns(space, "long rows' columns", layout.long_entries),
        values(space, "long rows' values", layout.long_entries),
        rows(layout.piece_rows),
        sizes(space, "piece sizes", layout.piece_rows.size()) {}

  REFRAIN_FUNCTION bool any() const { return of_row.size() > 0; }
  Index count() const { return rows.size(); }

  /// The sum over the pieces [first, end) of `term(value, column)`.
  template <class Total, class Team, class Term>
  REFRAIN_FUNCTION Total sum(const Team& team, Index first, Index end, const Term& term) const {
    return team_sum<Total>(team, starts(first), starts(end),
                           [&, this](Index k) { return term(values(k), columns(k)); });
  }
};

template <class T, class Memory, class Team>
REFRAIN_DETAIL_PER_ROW RowSize row_size(const SlicedEllpack<T, Memory>& slices,
                                        const Pieces<T, Memory>& pieces, const Team& team,
                                        Index i) {
  if (pieces.any() && pieces.of_row(i) < pieces.of_row(i + 1))
    return team_sum<RowSize>(team, pieces.of_row(i), pieces.of_row(i + 1), pieces.sizes);
  return slices.template detail_sum<RowSize>(team, i, SizeIn{i});
}

}  // namespace refrain::detail::sparse
