#pragma once

// The kernels of block Jacobi.

#include <cmath>
#include <cstdint>
#include <limits>

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain::detail {

inline constexpr int largest_block = 32;

/// The rows of one block.
struct Block {
  Index first;
  int size;
};

/// The blocks along a diagonal. The last may be short, and so may the first if it began on another
/// rank.
template <class T, class Memory>
struct DiagonalBlocks {
  using value_type = T;

  /// Row i is row i of its block.
  View<T**, Memory> entries;
  /// The rows that the first block lacks.
  int shift;

  REFRAIN_FUNCTION Index rows() const { return entries.extent(0); }
  REFRAIN_FUNCTION Index width() const { return entries.extent(1); }
  Index count() const { return rows() == 0 ? 0 : (shift + rows() + width() - 1) / width(); }

  REFRAIN_FUNCTION Block numbered(Index number) const {
    const Index first = number == 0 ? 0 : number * width() - shift;
    const Index end = (number + 1) * width() - shift;
    return {first, static_cast<int>((end < rows() ? end : rows()) - first)};
  }
  REFRAIN_FUNCTION Block holding(Index i) const { return numbered((i + shift) / width()); }
  REFRAIN_FUNCTION T& operator()(Index i, int k) const { return entries(i, k); }
};

/// Reads each entry of a row's block as its product with a unit vector.
template <class A, class Blocks>
struct GatherBlocks {
  A a;
  Blocks blocks;

  template <class Member>
  REFRAIN_FUNCTION void operator()(const Member& member) const {
    const RowPlace row(member);
    const Block block = blocks.holding(row.index());
    for (int k = 0; k < block.size; ++k) {
      const auto entry = row_of(a, member, UnitVector<typename A::value_type>{block.first + k});
      if (row.leads()) blocks(row.index(), k) = entry;
    }
  }
};

/// Inverts each block in place, by Gauss-Jordan elimination with partial pivoting. As a reduction
/// it also finds the first singular block.
template <class Blocks, class T = typename Blocks::value_type>
struct InvertBlocks {
  static constexpr T epsilon = std::numeric_limits<T>::epsilon();
  Blocks blocks;

  template <class... Least>
  REFRAIN_FUNCTION void operator()(Index number, Least&... first_singular) const {
    const Block block = blocks.numbered(number);
    T diagonal[largest_block];
    for (int k = 0; k < block.size; ++k) diagonal[k] = blocks(block.first + k, k);
    bool singular = !invert(block);
    // Rounding may hide a zero pivot. A large product of the block's and its inverse's diagonal
    // entries reveals one, however the rows and columns are scaled.
    for (int k = 0; k < block.size; ++k)
      singular = singular || is_lost(diagonal[k] * blocks(block.first + k, k), block.size);
    if (singular) blocks(block.first, 0) = highest<T>;  // makes later solves non_finite
    ((first_singular = singular && number < first_singular ? number : first_singular), ...);
  }

  REFRAIN_FUNCTION static bool is_lost(T growth, int size) {
    return is_finite(growth) && std::fabs(growth) * T(2 * size) * epsilon >= 1;
  }

  REFRAIN_FUNCTION bool invert(const Block& block) const {
    const int n = block.size;
    const auto at = [&, this](int i, int j) -> T& { return blocks(block.first + i, j); };
    const auto exchange = [](T& left, T& right) {
      const T kept = left;
      left = right;
      right = kept;
    };
    std::uint8_t pivots[largest_block];
    bool regular = true;
    for (int k = 0; k < n; ++k) {
      int pivot = k;
      for (int i = k + 1; i < n; ++i)
        if (std::fabs(at(i, k)) > std::fabs(at(pivot, k))) pivot = i;
      pivots[k] = static_cast<std::uint8_t>(pivot);
      for (int j = 0; pivot != k && j < n; ++j) exchange(at(k, j), at(pivot, j));

      regular = regular && !is_zero(at(k, k));
      const T scale = 1 / at(k, k);
      at(k, k) = 1;
      for (int j = 0; j < n; ++j) at(k, j) *= scale;
      for (int i = 0; i < n; ++i) {
        if (i == k) continue;
        const T factor = at(i, k);
        at(i, k) = 0;
        for (int j = 0; j < n; ++j) at(i, j) -= factor * at(k, j);
      }
    }
    for (int k = n - 1; k >= 0; --k)  // exchanged rows come back as exchanged columns
      for (int i = 0; pivots[k] != k && i < n; ++i) exchange(at(i, k), at(i, pivots[k]));
    return regular;
  }
};

/// One inverted block, as a row-wise operator.
template <class Blocks, class T = typename Blocks::value_type>
struct BlockRows : Block {
  using value_type = T;
  const Blocks& blocks;

  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    T sum = 0;
    for (int k = 0; k < size; ++k) sum += blocks(i, k) * entry_of(v, first + k);
    return sum;
  }
};

}  // namespace refrain::detail
