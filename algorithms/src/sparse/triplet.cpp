#include <string>

#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/core/base/error.hpp>

#include "assembly.hpp"

namespace refrain::detail {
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
  Assembled<Index, Index> a(rows, [&](const auto& put) {
    for (Index k = std::ssize(triplets) - 1; k >= 0; --k)
      put(triplets[k].row, static_cast<int>(triplets[k].column), k);
  });
  std::vector<Index> groups;
  Index heard = 0;
  a.merge_places([&](Index, bool is_new, Index number) {
    if (is_new) groups.push_back(heard);
    a.cargo[heard++] = number;
  });
  groups.push_back(heard);
  return {std::move(a.offsets), std::move(a.columns), std::move(groups), std::move(a.cargo)};
}

template SortedTriplets sort_triplets(Index, const std::vector<Triplet<double>>&);
template SortedTriplets sort_triplets(Index, const std::vector<Triplet<float>>&);

}  // namespace refrain::detail
