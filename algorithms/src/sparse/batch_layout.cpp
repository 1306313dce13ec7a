#include <algorithm>

#include <refrain/algorithms/sparse/batch_matrix.hpp>

namespace refrain::detail::sparse {

BatchLayout lay_out_batch(std::span<const Index> offsets, std::span<const Index> columns,
                          Index entries, Index systems, Index matrices) {
  constexpr Index slice_rows = 32, most_entries = (1 << 26) - 1, most_slots = Index{1} << 32;
  const Index rows = std::ssize(offsets) - 1;
  check_csr("BatchMatrix", offsets, columns, entries, rows);
  in_range("BatchMatrix", {}, "the number of systems", systems, 0);
  if (entries > most_entries || (rows > 0 && systems > max_csr_size / rows))
    fail("BatchMatrix", {}, "it holds at most ", max_csr_size, " rows in all, and ", most_entries,
         " entries in each matrix, not ", systems, " matrices of ", rows, " rows and ", entries,
         " entries");

  BatchLayout layout;
  layout.slot_of_entry.resize(entries);
  const auto length = [&](Index i) { return offsets[i + 1] - offsets[i]; };
  const auto is_long = [&](Index i) { return length(i) * rows > 2 * entries; };
  const auto take = [&](Index slots) {
    layout.deltas.resize(layout.deltas.size() + slots);
    return std::ssize(layout.deltas) - slots;
  };
  for (Index top = 0; top < rows; top += slice_rows) {
    const Index height = std::min(slice_rows, rows - top);
    Index width = 0;
    for (Index i = top; i < top + height; ++i) width = std::max(width, is_long(i) ? 0 : length(i));
    const Index start = take(height * width);
    for (Index i = top; i < top + height; ++i) {
      const Index first = is_long(i) ? take(length(i)) : start + i - top;
      const Index stride = is_long(i) ? 1 : height;
      layout.rows.push_back({static_cast<std::uint32_t>(first),
                             static_cast<std::uint32_t>(stride) & 63,
                             static_cast<std::uint32_t>(length(i)) & std::uint32_t{most_entries}});
      for (Index k = 0; k < length(i); ++k) {
        layout.slot_of_entry[offsets[i] + k] = static_cast<int>(first + k * stride);
        layout.deltas[first + k * stride] = static_cast<int>(columns[offsets[i] + k] - i);
      }
    }
  }
  if (!layout.deltas.empty() && matrices > most_slots / std::ssize(layout.deltas))
    fail("BatchMatrix", {}, "it stores at most 2^32 entries, but ", matrices, " matrices have ",
         layout.deltas.size(), " each, with their padding");
  return layout;
}

}  // namespace refrain::detail::sparse
