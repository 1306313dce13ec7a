#pragma once

// Smoothed aggregation, after Vanek, Mandel and Brezina (1996).
//
// Each level's matrix is scaled on both sides, so that its diagonal is the weight of a Jacobi
// sweep. With that A a sweep is x += b - A x, and takes the error through E = I - A. The scaled
// entries are near 1 whatever the units, so the cycle's matrices are floats. Set-up, the vectors
// and the coarsest inverse are doubles.

#include <cstdint>
#include <vector>

#include <refrain/algorithms/sparse/detail/csr_algebra.hpp>

namespace refrain::detail::multigrid {

using sparse::Csr, sparse::Pattern, sparse::teams_for, sparse::with_values;

/// A level of up to this many rows is inverted.
inline constexpr Index coarsest_rows = 600;
inline constexpr int most_levels = 16;
inline constexpr int most_modes = 32;

/// A bijective hash of 31 bits.
REFRAIN_FUNCTION inline std::uint32_t hashed(Index row) {
  auto bits = static_cast<std::uint32_t>(row);
  for (int round = 0; round < 3; ++round) {
    bits = (bits + 1) * 0x2C1B'3C6DU & 0x7FFF'FFFFU;
    bits ^= bits >> 15;
  }
  return bits;
}

/// Near-null vectors, in columns.
template <class Memory>
using Modes = View<double**, Memory, LayoutRight>;

/// What a level keeps to make the next one from new values.
template <class Memory>
struct Coarsening {
  /// The tentative prolongator T, and P, which is T after a sweep unless it is not `smoothed`.
  Pattern<Memory> t, p;
  bool smoothed = true;
  /// The entries of A that the sweep uses, or empty if it uses all.
  View<std::uint8_t*, Memory> strong;
};

template <class Memory>
struct Level {
  /// The rows of a node, which stay in one aggregate.
  int block_size = 1;
  View<double*, Memory> scale;
  /// E = I - A. The level that is inverted has only its pattern.
  Csr<float, Memory> e;
  /// R is P transposed, and Q = E P. Only small levels have R E, which saves them a barrier.
  Csr<float, Memory> r, q, re;
  Coarsening<Memory> coarsening;

  Index rows() const { return e.rows(); }
  Index bytes() const {
    return Index{sizeof(double)} * scale.size() + e.bytes() + r.bytes() + q.bytes() + re.bytes() +
           coarsening.t.bytes() + (coarsening.smoothed ? coarsening.p.bytes() : 0) +
           coarsening.strong.size();
  }
};

template <class Memory>
struct Hierarchy final : Resource {
  Hierarchy() : Resource("multigrid") {}

  std::vector<Level<Memory>> levels;
  /// The dense inverse of the last level, padded. It is empty if that level is large and cannot be
  /// coarsened.
  View<double**, Memory, LayoutRight> inverse;
  /// The user's near-null vectors, or empty for a constant in each of a node's rows.
  Modes<Memory> near_null;
  /// A coarse diagonal entry or a pivot below this is rounding, and marks a singular matrix.
  double negligible = 0;

  Index bytes() const {
    Index all = Index{sizeof(double)} * (inverse.size() + near_null.size());
    for (const Level<Memory>& level : levels) all += level.bytes();
    return all;
  }
};

}  // namespace refrain::detail::multigrid
