#pragma once

#include <concepts>

#include <refrain/algorithms/linear/operator.hpp>
#include <refrain/algorithms/preconditioners/detail/diagonal_blocks.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>
#include <refrain/core/patterns/patterns.hpp>

namespace refrain {

/// The options of a BlockJacobi preconditioner.
struct BlockJacobiOptions {
  /// The rows of a block, from 1 to 32. A multiple of the unknowns at a mesh's node does best.
  int block_size = 6;
};

namespace detail {

[[noreturn]] void fail_singular_block(Index first_row, Index rows);

}  // namespace detail

/// The block Jacobi preconditioner, which multiplies by the inverses of a matrix's diagonal blocks.
///
/// The matrix is any row-wise operator, or a DistributedMatrix, whose blocks are cut where a rank's
/// rows end. The inverses are computed at construction and at each `update`. Copies share them.
template <std::floating_point T, MemoryKind Memory>
class BlockJacobi {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Inverts the diagonal blocks of `a`, and waits. It allocates `block_size` vectors. Throws,
  /// naming the rows, if a block is singular.
  template <detail::SpaceWith<Memory> Space, class A>
    requires detail::RowWise<detail::OwnBlock<A>, Space> && std::same_as<typename A::value_type, T>
  BlockJacobi(const Space& space, const A& a, const BlockJacobiOptions& options = {})
      : inverses_(detail::collectively(space, [&] { return invert(space, a, options); })) {}

  /// Queues the inversion of the blocks of a matrix with new values. It can be recorded, so it
  /// cannot throw for a singular block: later solves end as `non_finite`.
  template <detail::SpaceWith<Memory> Space, class A>
    requires detail::RowWise<detail::OwnBlock<A>, Space> && std::same_as<typename A::value_type, T>
  void update(const Space& space, const A& a) const {
    detail::collectively(space,
                         [&, this] { detail::check_update_rows("BlockJacobi", rows(), a.rows()); });
    gather(space, a, inverses_);
    parallel_for(space, "invert blocks", inverses_.count(),
                 detail::InvertBlocks<Blocks>{inverses_});
  }

  /// The number of rows, and of columns.
  REFRAIN_FUNCTION Index rows() const { return inverses_.rows(); }

  /// Row i of its block's inverse, times the vector whose entry j is `v(j)`.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return detail::BlockRows<Blocks>{inverses_.holding(i), inverses_}.times(i, v);
  }

  /// Queues `out = M in`. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    detail::apply_by_rows(space, "BlockJacobi", *this, in, out);
  }

  detail::RowTeams detail_teams() const {
    return {inverses_.count(), static_cast<int>(inverses_.width())};
  }
  REFRAIN_FUNCTION auto detail_block(Index number) const {
    return detail::BlockRows<Blocks>{inverses_.numbered(number), inverses_};
  }

  static constexpr bool detail_on_host = Memory::host_accessible;

 private:
  using Blocks = detail::DiagonalBlocks<T, Memory>;

  template <class Space, class A>
  static Blocks invert(const Space& space, const A& a, const BlockJacobiOptions& options) {
    const Index size = detail::in_range("BlockJacobi", {}, "block_size", options.block_size, 1,
                                        detail::largest_block);
    detail::validate_operator(space, a);
    const Index first_row = detail::first_of(space, a.rows());
    Blocks blocks{{space, "block jacobi", a.rows(), size}, static_cast<int>(first_row % size)};
    gather(space, a, blocks);
    Index singular = 0;
    parallel_reduce(detail::local_of(space), "invert blocks", blocks.count(), Min<Index>{},
                    detail::InvertBlocks<Blocks>{blocks}, singular);
    if (singular >= blocks.count()) return blocks;
    const detail::Block block = blocks.numbered(singular);
    detail::fail_singular_block(first_row + block.first, block.size);
  }

  template <class Space, class A>
  static void gather(const Space& space, const A& a, const Blocks& blocks) {
    const detail::OwnBlock<A>& own = detail::own_block(a);
    parallel_for(space, "gather blocks", detail::rows_of<Space>(own),
                 detail::GatherBlocks<detail::OwnBlock<A>, Blocks>{own, blocks});
  }

  Blocks inverses_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, class A>
BlockJacobi(Space, A, BlockJacobiOptions = {})
    -> BlockJacobi<typename A::value_type, typename Space::Memory>;

}  // namespace refrain
