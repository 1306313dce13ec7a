#pragma once

// Where a SparseMatrix puts its entries, which depends only on the rows' lengths.

#include <cmath>

#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/algorithms/sparse/detail/offsets.hpp>

namespace refrain::detail::sparse {

/// The threads that work on one slice on a device: a warp.
inline constexpr int slice_threads = 32;

/// On a device the short rows are in sliced ELLPACK, where each slice has `slice_threads / lanes`
/// rows and is padded to its longest. A slice is stored in rounds of one entry for each thread, so
/// that loads are coalesced. Otherwise they are in CSR. The long rows are stored apart, cut into
/// pieces.
template <class Memory>
struct Layout {
  /// The team size for a short row.
  int lanes = 1;
  bool sliced = false;
  /// The most entries of a short row.
  Index longest = 0;
  /// The entries of all short rows, padding included.
  Index slots = 0;
  /// Where each slice or row starts, and the last ends. Empty if each takes `even_slots`.
  View<Index*, Memory> starts;
  Index even_slots = 0;

  /// Row i has the pieces `first_pieces(i)` to `first_pieces(i + 1) - 1`. Empty without long rows.
  View<int*, Memory> first_pieces;
  /// Where each piece starts, and the last ends, among the long rows' entries.
  View<Index*, Memory> piece_starts;
  Index long_entries = 0;
  /// Where each piece starts in the given CSR arrays, and its row.
  View<Index*, Memory> piece_sources;
  View<int*, Memory> piece_rows;
};

/// The greatest length among some rows, and their total number of entries.
struct RowStats {
  Index longest = 0, entries = 0;

  REFRAIN_FUNCTION friend RowStats operator+(const RowStats& a, const RowStats& b) {
    return {a.longest < b.longest ? b.longest : a.longest, a.entries + b.entries};
  }
};

/// The length beyond which rows are stored apart, and the team size for the other rows.
Index short_row_limit(Index rows, RowStats all, Capacity capacity);
int short_row_team_size(Index rows, RowStats all, Index longest_short, Capacity capacity);

/// The rows' lengths, with those that are set apart counted as empty.
template <class Memory>
struct Lengths {
  View<const Index*, Memory> offsets;
  Index limit = highest<Index>;

  REFRAIN_FUNCTION Index rows() const { return offsets.size() - 1; }
  REFRAIN_FUNCTION Index whole(Index i) const { return offsets(i + 1) - offsets(i); }
  REFRAIN_FUNCTION Index of(Index i) const { return whole(i) > limit ? 0 : whole(i); }

  REFRAIN_FUNCTION void operator()(Index i, RowStats& stats) const {
    stats = stats + RowStats{of(i), of(i)};
  }
};

/// A slice of `height` rows is stored in rounds, each of which holds `lanes` entries of a row.
struct Slicing {
  int height, lanes;

  REFRAIN_FUNCTION Index slots_for(Index longest) const {
    return (longest + lanes - 1) / lanes * lanes * height;
  }
};

template <class Memory>
struct SizeSlice {
  Lengths<Memory> lengths;
  Slicing slicing;
  View<Index*, Memory> slots;

  REFRAIN_FUNCTION void operator()(Index slice) const {
    RowStats rows;
    for (Index i = slice * slicing.height; i < (slice + 1) * slicing.height && i < lengths.rows();
         ++i)
      lengths(i, rows);
    slots(slice) = slicing.slots_for(rows.longest);
  }
};

/// The most slots that slices may take with their padding, which costs little while the device has
/// idle threads.
inline Index most_slots(Index entries, Capacity capacity) {
  return std::max<Index>(entries + entries / 2, 8 * capacity.threads);
}

template <class Space, class Memory>
void lay_out_short_rows(const Space& space, const Lengths<Memory>& lengths, Index entries,
                        Capacity capacity, Layout<Memory>& layout) {
  const auto slice_by = [&](Slicing slicing) {
    const Index slices = (lengths.rows() + slicing.height - 1) / slicing.height;
    layout.starts = {space, without_zeroing, "slice starts", slices + 1};
    parallel_for(space, "size slices", slices, SizeSlice<Memory>{lengths, slicing, layout.starts});
    layout.slots = counts_to_offsets(space, layout.starts);
    layout.even_slots = slicing.slots_for(layout.longest);
  };
  if (capacity.lanes > 1) {
    slice_by({slice_threads / layout.lanes, layout.lanes});
    layout.sliced = layout.slots <= most_slots(entries, capacity);
  }
  if (!layout.sliced) {
    slice_by({1, 1});
    if (!reproducible)
      layout.lanes = std::max(layout.lanes, csr_team_size(lengths.rows(), entries));
  }
  // Slices of one size need no table, which saves each row a wait for memory.
  const Index all_even = (layout.starts.size() - 1) * layout.even_slots;
  if (all_even <= layout.slots + layout.slots / 10) {
    layout.slots = all_even;
    layout.starts = {};
  }
}

/// Counts a long row's pieces, or once their arrays are allocated, fills them in. A team multiplies
/// each piece and a smaller one adds up the results, so both the number and the length of the
/// pieces grow as the square root of the row's length.
template <class Memory>
struct CutRow {
  Lengths<Memory> lengths;
  View<Index*, Memory> firsts, sizes, sources;
  View<int*, Memory> rows;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const Index length = lengths.whole(i) - lengths.of(i);
    if (length == 0) return;
    const Index piece =
        32 * static_cast<Index>(std::ceil(std::sqrt(static_cast<double>(length) / 512)));
    if (rows.size() == 0) firsts(i) = (length + piece - 1) / piece;
    for (Index done = 0, k = firsts(i); rows.size() > 0 && done < length; done += piece, ++k) {
      sizes(k) = piece < length - done ? piece : length - done;
      sources(k) = lengths.offsets(i) + done;
      rows(k) = static_cast<int>(i);
    }
  }
};

template <class Space, class Memory>
void cut_long_rows(const Space& space, const Lengths<Memory>& lengths, Layout<Memory>& layout) {
  const View<Index*, Memory> firsts(space, "first pieces", lengths.rows() + 1);
  const auto cut = [&] {
    parallel_for(space, "cut long rows", lengths.rows(),
                 CutRow<Memory>{lengths, firsts, layout.piece_starts, layout.piece_sources,
                                layout.piece_rows});
  };
  cut();
  const Index pieces = counts_to_offsets(space, firsts);
  layout.first_pieces = converted<int>(space, "first pieces", firsts);
  layout.piece_starts = {space, "piece starts", pieces + 1};
  layout.piece_sources = {space, "piece sources", pieces};
  layout.piece_rows = {space, "piece rows", pieces};
  cut();
  layout.long_entries = counts_to_offsets(space, layout.piece_starts);
}

/// The rows and the device that the team size and the short-row limit are tuned for. Those decide
/// the order of a row's sum, so with REFRAIN_REPRODUCIBLE the target is always all ranks' rows on a
/// GPU like an H100.
template <class Space>
struct TuningTarget {
  const Space& ranks;
  Capacity own;

  Capacity capacity() const { return reproducible ? Capacity{slice_threads, 132 * 1024} : own; }
  template <class Count>
  Count total(const Count& count) const {
    return reproducible ? over_ranks(ranks, Sum<Count>{}, count) : count;
  }
};

/// Chooses the storage from the row offsets. It is collective and waits, but only totals are copied
/// to the host.
template <class Space, class Memory = typename Space::Memory>
Layout<Memory> choose_layout(const Space& ranks,
                             const std::type_identity_t<View<const Index*, Memory>>& offsets,
                             Capacity capacity) {
  const auto& space = local_of(ranks);
  const TuningTarget<Space> target{ranks, capacity};
  Lengths<Memory> lengths{offsets};
  RowStats own;
  parallel_reduce(space, "measure rows", lengths.rows(), lengths, own);
  const Index rows = target.total(lengths.rows());
  const RowStats all = target.total(own);
  lengths.limit = short_row_limit(rows, all, target.capacity());
  RowStats own_short = own;
  if (own.longest > lengths.limit)
    parallel_reduce(space, "measure rows", lengths.rows(), lengths, own_short);
  const RowStats all_short = target.total(own_short);

  Layout<Memory> layout;
  layout.longest = own_short.longest;
  layout.lanes = short_row_team_size(rows, all, all_short.longest, target.capacity());
  // The team size must not depend on whether slices are used, so rows that may be too ragged for
  // them get CSR's.
  if (reproducible && all_short.longest * rows > most_slots(all_short.entries, target.capacity()))
    layout.lanes = std::max(layout.lanes, csr_team_size(rows, all_short.entries));
  lay_out_short_rows(space, lengths, own_short.entries, capacity, layout);
  if (own_short.entries < own.entries) cut_long_rows(space, lengths, layout);
  return layout;
}

}  // namespace refrain::detail::sparse
