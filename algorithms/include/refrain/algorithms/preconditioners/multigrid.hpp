#pragma once

#include <concepts>
#include <iosfwd>
#include <span>
#include <type_traits>
#include <vector>

#include <refrain/algorithms/preconditioners/detail/multigrid/cycle.hpp>
#include <refrain/algorithms/preconditioners/detail/multigrid/set_up.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>

namespace refrain {

/// The options of a Multigrid, for a system with several unknowns at a node.
template <std::floating_point T, MemoryKind Memory>
struct MultigridOptions {
  /// The number of unknowns at a node, from 1 to 32. They are consecutive rows.
  int block_size = 1;
  /// The near-null space: up to 32 vectors, a column each, such as the rigid-body modes. They are
  /// copied. The default is a constant in each of a node's unknowns.
  View<const T**, Memory, LayoutStride> near_null = {};
};

/// The size of the matrix on one level of a Multigrid.
struct MultigridLevel {
  /// The number of rows.
  Index rows = 0;
  /// The number of stored entries.
  Index nonzeros = 0;
};

namespace detail::multigrid {

/// Throws unless the options fit a matrix of `rows`.
void check_options(Index rows, int block_size, Index near_null_rows, Index near_null_columns);
void print_levels(std::ostream& out, std::span<const MultigridLevel> levels, bool inverted,
                  Index bytes);

/// A SparseMatrix, a CsrView or a DistributedMatrix of `T`.
template <class A, class T>
concept MatrixOf = Stored<OwnBlock<A>> && std::same_as<typename A::value_type, T>;

}  // namespace detail::multigrid

/// The algebraic multigrid preconditioner: one V-cycle of smoothed aggregation.
///
/// It suits diffusion, elasticity and their like, and is symmetric positive definite if the matrix
/// is. It keeps the matrix as it was at construction or the last `update`. Over ranks, each has a
/// hierarchy for its own diagonal block. Copies share the levels.
template <std::floating_point T, MemoryKind Memory>
class Multigrid {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Builds the hierarchy for a SparseMatrix, a CsrView or a DistributedMatrix, and waits.
  ///
  /// Throws, naming the row, if an entry is not finite, or if a diagonal entry is not positive in a
  /// row that is not all zeros.
  template <detail::SpaceWith<Memory> Space, detail::multigrid::MatrixOf<T> A>
  Multigrid(const Space& space, const A& a, const MultigridOptions<T, Memory>& options = {})
      : hierarchy_(new Hierarchy), owner_(hierarchy_), nonzeros_(a.nonzeros()) {
    detail::collectively(space, [&, this] {
      detail::will_wait(space.queue(), "Multigrid", "waits; make it beforehand, and call update");
      detail::validate_operator(space, a);
      build(detail::local_of(space), detail::own_block(a), options,
            detail::first_of(space, a.rows()));
    });
  }

  /// Queues the recomputation of all levels for a matrix with new values, keeping the aggregates.
  ///
  /// Solvers and recordings that hold this preconditioner see the new values. Throws if the matrix
  /// has another number of rows or entries; entries outside the first pattern are ignored. It can
  /// be recorded, so it cannot throw for an entry that is not finite: later solves end as
  /// `non_finite`.
  template <detail::SpaceWith<Memory> Space, detail::multigrid::MatrixOf<T> A>
  void update(const Space& space, const A& a) const {
    detail::collectively(space, [&, this] {
      detail::check_update_rows("Multigrid", rows(), a.rows());
      if (a.nonzeros() != nonzeros_)
        detail::fail("Multigrid::update", {}, "it was made for a matrix of ", nonzeros_,
                     " entries, but this has ", a.nonzeros(),
                     "; a new pattern needs a new Multigrid");
      const auto& local = detail::local_of(space);
      detail::multigrid::SetUp(local, *hierarchy_)
          .update(detail::multigrid::finest_values(local, detail::own_block(a),
                                                   hierarchy_->levels.front().e));
    });
  }

  /// The number of rows, and of columns.
  Index rows() const { return hierarchy_->levels.front().rows(); }

  /// Queues `out = M in`, through temporary Views. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    detail::check_vectors("Multigrid", rows(), detail::footprint_of(in), detail::footprint_of(out));
    detail_working_copy(space).apply(detail::local_of(space), in, out);
  }

  /// The size of each level, from the finest to the coarsest.
  std::vector<MultigridLevel> levels() const {
    std::vector<MultigridLevel> sizes;
    sizes.reserve(hierarchy_->levels.size());
    for (const auto& level : hierarchy_->levels) sizes.push_back({level.rows(), level.e.entries()});
    return sizes;
  }
  /// The memory that the levels hold. Each solver has about three vectors more.
  Index bytes() const { return hierarchy_->bytes(); }

  /// Prints a table of the levels.
  friend std::ostream& operator<<(std::ostream& out, const Multigrid& m) {
    detail::multigrid::print_levels(out, m.levels(), m.hierarchy_->inverse.size() > 0, m.bytes());
    return out;
  }

  template <detail::SpaceWith<Memory> Space>
  detail::multigrid::Cycle<T, Memory> detail_working_copy(const Space& space) const {
    return {detail::local_of(space), owner_};
  }

 private:
  using Hierarchy = detail::multigrid::Hierarchy<Memory>;

  template <class Space, class A>
  void build(const Space& space, const A& a, const MultigridOptions<T, Memory>& options,
             Index first_row) const {
    namespace mg = detail::multigrid;
    const auto& given = options.near_null;
    mg::check_options(a.rows(), options.block_size, given.extent(0), given.extent(1));
    hierarchy_->negligible = sizeof(T) < sizeof(double) ? 1e-4 : 1e-10;
    if (given.size() > 0) {
      hierarchy_->near_null = {space, "near-null vectors", a.rows(), given.extent(1)};
      parallel_for(
          space, "copy near-null vectors", MDRange(a.rows(), given.extent(1)),
          detail::sparse::Convert<View<const T**, Memory, LayoutStride>, mg::Modes<Memory>>{
              given, hierarchy_->near_null});
    }
    mg::SetUp(space, *hierarchy_)
        .build(mg::finest_values(space, a, mg::finest_pattern(space, a)), options.block_size,
               first_row);
  }

  Hierarchy* hierarchy_;
  detail::Owner owner_;
  Index nonzeros_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, class A>
Multigrid(Space, A, MultigridOptions<typename A::value_type, typename Space::Memory> = {})
    -> Multigrid<typename A::value_type, typename Space::Memory>;

}  // namespace refrain
