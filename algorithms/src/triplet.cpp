#include <algorithm>
#include <numeric>
#include <string>

#include <refrain/algorithms/triplet.hpp>
#include <refrain/core/csr_view.hpp>
#include <refrain/core/error.hpp>

namespace refrain::detail::sparse {
namespace {

template <class T>
void check_places(Index rows, const std::vector<Triplet<T>>& triplets) {
  if (rows < 0 || rows > max_csr_size)
    fail("SparseMatrix", {},
         "rows must be between 0 and " + std::to_string(max_csr_size) + ", not " +
             std::to_string(rows));
  for (std::size_t k = 0; k < triplets.size(); ++k)
    if (const auto& [i, j, value] = triplets[k]; i < 0 || i >= rows || j < 0 || j >= rows)
      fail("SparseMatrix", {},
           "triplet " + std::to_string(k) + " is at (" + std::to_string(i) + ", " +
               std::to_string(j) + "), but rows and columns count from 0 to " +
               std::to_string(rows - 1));
}

}  // namespace

template <class T>
SortedTriplets sort_triplets(Index rows, const std::vector<Triplet<T>>& triplets) {
  check_places(rows, triplets);
  std::vector<Index> starts(rows + 1);
  for (const Triplet<T>& triplet : triplets) ++starts[triplet.row];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  SortedTriplets sorted{{0}, {}, {}, std::vector<Index>(triplets.size())};
  // Filling each row from its end leaves `starts` at its start.
  for (Index k = std::ssize(triplets) - 1; k >= 0; --k) sorted.order[--starts[triplets[k].row]] = k;

  const auto place = [&](Index k) { return std::pair(triplets[k].column, k); };
  for (Index i = 0; i < rows; ++i) {
    std::ranges::sort(sorted.order.begin() + starts[i], sorted.order.begin() + starts[i + 1], {},
                      place);
    for (Index k = starts[i]; k < starts[i + 1]; ++k) {
      const auto column = static_cast<int>(triplets[sorted.order[k]].column);
      if (k > starts[i] && column == sorted.columns.back()) continue;
      sorted.columns.push_back(column);
      sorted.groups.push_back(k);
    }
    sorted.offsets.push_back(std::ssize(sorted.columns));
  }
  sorted.groups.push_back(std::ssize(triplets));
  return sorted;
}

template SortedTriplets sort_triplets(Index, const std::vector<Triplet<double>>&);
template SortedTriplets sort_triplets(Index, const std::vector<Triplet<float>>&);

}  // namespace refrain::detail::sparse
