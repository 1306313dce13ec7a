// The constants here were fitted to eight public matrices and Poisson's on an H100.

#include <algorithm>

#include <refrain/algorithms/sparse/detail/layout.hpp>

namespace refrain::detail::sparse {
namespace {

Index mean_length(Index rows, RowStats all) {
  return rows == 0 ? 0 : (all.entries + rows - 1) / rows;
}

/// The most threads worth giving a row: as many as keep the device busy, or as a mean row needs.
int most_threads(Index rows, Index mean, Capacity capacity) {
  int lanes = 1;
  while (lanes < capacity.lanes && (2 * lanes * rows <= capacity.threads || mean > 32 * lanes))
    lanes *= 2;
  return lanes;
}

}  // namespace

// Storing long rows apart costs each SpMV a step. So it is done only if some row would delay the
// others by more than that, and then for all rows that are well above the mean.
Index short_row_limit(Index rows, RowStats all, Capacity capacity) {
  constexpr Index most = Index{1} << 20;
  if (capacity.lanes == 1) return std::clamp(all.entries / 64, most / 64, most);
  const Index mean = mean_length(rows, all);
  const Index tolerable = std::max<Index>(32 * most_threads(rows, mean, capacity), 8 * mean);
  if (all.longest <= std::min(tolerable, most)) return most;
  return std::min(std::max<Index>(32, 4 * mean), most);
}

int short_row_team_size(Index rows, RowStats all, Index longest_short, Capacity capacity) {
  const int most = most_threads(rows, mean_length(rows, all), capacity);
  int lanes = 1;
  while (lanes < most && longest_short > 10 && 8 * lanes < longest_short) lanes *= 2;
  return lanes;
}

}  // namespace refrain::detail::sparse
