#pragma once

#include <concepts>

#include <refrain/algorithms/diagonal_blocks.hpp>
#include <refrain/algorithms/jacobi.hpp>
#include <refrain/algorithms/operator.hpp>
#include <refrain/core/patterns.hpp>

namespace refrain {

struct BlockJacobiOptions {
  /// The rows of a block, from 1 to 32. A multiple of the unknowns at a mesh's node does best.
  int block_size = 6;
};

namespace detail {

/// Throws unless it is in range.
int checked_block_size(int size);
[[noreturn]] void fail_singular_block(Index first_row, Index rows);

}  // namespace detail

/// The preconditioner that solves with the blocks along a matrix's diagonal, as they were at
/// construction or the last `update`. The matrix is any row-wise operator. Copies share the blocks.
template <std::floating_point T, MemoryKind Memory>
class BlockJacobi {
 public:
  using value_type = T;

  /// Allocates `block_size` vectors, and waits. Throws, naming the rows, if a block is singular.
  template <SpaceWith<Memory> Space, detail::RowWise<Space> A>
    requires std::same_as<typename A::value_type, T>
  BlockJacobi(const Space& space, const A& a, const BlockJacobiOptions& options = {})
      : inverses_(space, "block jacobi", a.rows(), detail::checked_block_size(options.block_size)) {
    detail::validate_operator(space, a);
    gather(space, a);
    Index singular = 0;
    parallel_reduce(space, "invert blocks", detail::count_blocks(inverses_), Min<Index>{},
                    detail::InvertBlocks<Blocks>{inverses_}, singular);
    if (singular >= detail::count_blocks(inverses_)) return;
    const detail::Block block(inverses_, singular);
    detail::fail_singular_block(block.first, block.size);
  }

  /// Takes the blocks anew. It can be recorded, so a singular one cannot throw: solves are
  /// `non_finite`.
  template <SpaceWith<Memory> Space, detail::RowWise<Space> A>
    requires std::same_as<typename A::value_type, T>
  void update(const Space& space, const A& a) const {
    detail::check_update_rows("BlockJacobi", rows(), a.rows());
    gather(space, a);
    parallel_for(space, "invert blocks", detail::count_blocks(inverses_),
                 detail::InvertBlocks<Blocks>{inverses_});
  }

  REFRAIN_FUNCTION Index rows() const { return inverses_.extent(0); }

  /// Row i of its block's inverse, times the vector whose entry j is `v(j)`.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return detail::block_row_times(inverses_, detail::Block(inverses_, i / inverses_.extent(1)), i,
                                   v);
  }

  /// For the library's use.
  template <SpaceWith<Memory> Space>
  detail::BlockSteps<View<T**, Memory>> working_copy(const Space&) const {
    return {inverses_};
  }

 private:
  using Blocks = View<T**, Memory>;

  template <class Space, class A>
  void gather(const Space& space, const A& a) const {
    parallel_for(space, "gather blocks", detail::rows_of<Space>(a),
                 detail::GatherBlocks<A, Blocks>{a, inverses_});
  }

  Blocks inverses_;
};

template <ExecutionSpace Space, class A>
BlockJacobi(Space, A, BlockJacobiOptions = {})
    -> BlockJacobi<typename A::value_type, typename Space::Memory>;

}  // namespace refrain
