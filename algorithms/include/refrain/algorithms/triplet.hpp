#pragma once

#include <concepts>
#include <vector>

#include <refrain/core/portability.hpp>

namespace refrain {

/// One entry of a matrix, with its row and column counted from 0.
template <std::floating_point T = double>
struct Triplet {
  Index row;
  Index column;
  T value;
};

namespace detail::sparse {

/// Triplets as compressed rows, sorted by column. Entry e is the sum of the triplets numbered
/// `order[groups[e]]` to `order[groups[e + 1] - 1]`.
struct SortedTriplets {
  std::vector<Index> offsets;
  std::vector<int> columns;
  std::vector<Index> groups, order;
};

/// Throws, naming the triplet, if one lies outside a square matrix of `rows`. `T` is double or
/// float.
template <class T>
SortedTriplets sort_triplets(Index rows, const std::vector<Triplet<T>>& triplets);

}  // namespace detail::sparse
}  // namespace refrain
