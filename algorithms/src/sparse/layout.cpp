// The constants here were fitted to eight public matrices and Poisson's on an H100.

#include <algorithm>
#include <cmath>
#include <string>

#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/algorithms/sparse/detail/storage.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail::sparse {
namespace {

/// The rows' lengths, with those that are set apart counted as empty.
struct Lengths {
  std::span<const Index> offsets;
  Index limit = highest<Index>;

  Index rows() const { return std::ssize(offsets) - 1; }
  Index whole(Index i) const { return offsets[i + 1] - offsets[i]; }
  Index operator()(Index i) const { return whole(i) > limit ? 0 : whole(i); }

  Index longest(Index first, Index count) const {
    Index most = 0;
    for (Index i = first; i < std::min(first + count, rows()); ++i)
      most = std::max(most, (*this)(i));
    return most;
  }
  Index total() const {
    Index sum = 0;
    for (Index i = 0; i < rows(); ++i) sum += (*this)(i);
    return sum;
  }
};

/// The most lanes worth giving a row: as many as keep the device busy, or as a mean row needs.
int most_lanes(Index rows, Index mean, Capacity capacity) {
  int lanes = 1;
  while (lanes < capacity.lanes && (2 * lanes * rows <= capacity.threads || mean > 32 * lanes))
    lanes *= 2;
  return lanes;
}

/// The length beyond which rows are set apart. That costs each product a step, so it is done only
/// if some row would keep the rest waiting for longer, and then for all that are well above the
/// mean.
Index short_row_limit(const Lengths& lengths, Index mean, int lanes, Capacity capacity) {
  constexpr Index most = Index{1} << 20;
  if (capacity.lanes == 1) return std::clamp(lengths.offsets.back() / 64, most / 64, most);
  const Index tolerable = std::max<Index>(32 * lanes, 8 * mean);
  if (lengths.longest(0, lengths.rows()) <= std::min(tolerable, most)) return most;
  return std::min(std::max<Index>(32, 4 * mean), most);
}

/// The slots of a slice whose longest row has `length`.
Index slice_slots(Index length, int lanes) { return (length + lanes - 1) / lanes * slice_lanes; }

void lay_out_short_rows(const Lengths& lengths, Capacity capacity, Layout& layout) {
  const Index rows = lengths.rows(), entries = lengths.total();
  layout.starts = {0};
  if (capacity.lanes > 1) {
    const int height = slice_lanes / layout.lanes;
    for (Index first = 0; first < rows; first += height)
      layout.starts.push_back(layout.starts.back() +
                              slice_slots(lengths.longest(first, height), layout.lanes));
    layout.even_slots = slice_slots(layout.longest, layout.lanes);
    // Padding costs little while the device has lanes to spare for it.
    layout.sliced =
        layout.starts.back() <= std::max<Index>(entries + entries / 2, 8 * capacity.threads);
  }
  if (!layout.sliced) {
    layout.starts = {0};
    for (Index i = 0; i < rows; ++i) layout.starts.push_back(layout.starts.back() + lengths(i));
    layout.even_slots = layout.longest;
    layout.lanes = std::max(layout.lanes, csr_lanes(rows, entries));
  }
  layout.slots = layout.starts.back();

  // Slices of one size need no table, which saves each row a wait for memory.
  const Index all_even = (std::ssize(layout.starts) - 1) * layout.even_slots;
  if (all_even <= layout.slots + layout.slots / 10) {
    layout.slots = all_even;
    layout.starts.clear();
  }
}

/// A team multiplies each piece, and then fewer lanes add the pieces up, so both the number of
/// pieces and their length grow as the root of the row's.
void cut_long_rows(const Lengths& lengths, Layout& layout) {
  for (Index i = 0; i < lengths.rows(); ++i) {
    layout.first_pieces.push_back(static_cast<int>(layout.piece_sources.size()));
    const Index length = lengths.whole(i) - lengths(i);
    const Index piece =
        32 * static_cast<Index>(std::ceil(std::sqrt(static_cast<double>(length) / 512)));
    for (Index done = 0; done < length; done += piece) {
      layout.piece_sources.push_back(lengths.offsets[i] + done);
      layout.piece_rows.push_back(static_cast<int>(i));
      layout.piece_starts.push_back(layout.piece_starts.back() + std::min(piece, length - done));
    }
  }
  layout.first_pieces.push_back(static_cast<int>(layout.piece_sources.size()));
}

}  // namespace

Layout choose_layout(std::span<const Index> offsets, Capacity capacity) {
  Lengths lengths{offsets};
  const Index rows = lengths.rows(), mean = rows == 0 ? 0 : (offsets.back() + rows - 1) / rows;
  const int lanes = most_lanes(rows, mean, capacity);
  lengths.limit = short_row_limit(lengths, mean, lanes, capacity);

  Layout layout;
  layout.longest = lengths.longest(0, rows);
  while (layout.lanes < lanes && layout.longest > 10 && 8 * layout.lanes < layout.longest)
    layout.lanes *= 2;
  lay_out_short_rows(lengths, capacity, layout);
  if (lengths.total() < offsets.back()) cut_long_rows(lengths, layout);
  return layout;
}

}  // namespace refrain::detail::sparse
