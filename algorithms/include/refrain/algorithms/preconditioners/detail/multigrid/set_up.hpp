#pragma once

#include <refrain/algorithms/preconditioners/detail/multigrid/aggregation.hpp>
#include <refrain/algorithms/preconditioners/detail/multigrid/dense_inverse.hpp>
#include <refrain/algorithms/preconditioners/detail/multigrid/finest.hpp>
#include <refrain/algorithms/preconditioners/detail/multigrid/galerkin.hpp>

namespace refrain::detail::multigrid {

/// Computes a hierarchy from the finest matrix. Its kernels come from the members that are defined
/// outside the class, so an explicit instantiation can compile them once for many files.
template <class Space>
class SetUp {
 public:
  using Memory = typename Space::Memory;

  SetUp(const Space& space, Hierarchy<Memory>& hierarchy) : space_(space), hierarchy_(hierarchy) {}

  /// Finds the levels and their values, and waits. Errors number the rows from `first_row`.
  void build(Csr<double, Memory> a, int block_size, Index first_row) const;
  /// Queues new values for the same levels.
  void update(Csr<double, Memory> a) const;

 private:
  void add_level(const Pattern<Memory>& a, int block_size) const {
    Level<Memory> level;
    level.block_size = block_size;
    level.scale = {space_, without_zeroing, "multigrid scale", a.rows()};
    level.e = {a, {}};
    if (a.rows() > coarsest_rows)
      level.e = with_values<float>(space_, "E", a);
    else
      hierarchy_.inverse = room_for_inverse(space_, a.rows());
    hierarchy_.levels.push_back(level);
  }

  /// Adds a level below the last, unless that would be little smaller.
  void coarsen(const Problem<Memory>& problem) const {
    Level<Memory>& level = hierarchy_.levels.back();
    const int modes = static_cast<int>(problem.modes.extent(1));
    const bool scalar = level.block_size == 1 && modes == 1;
    Coarsening<Memory> found;
    {
      const Graph<Memory> graph =
          strength_graph(space_, problem.a, problem.modes, level.block_size, scalar);
      found.t = aggregate(space_, graph, level.block_size, modes);
      if (scalar) found.strong = graph.strong;
    }
    if (found.t.width == 0 || 5 * found.t.width > 4 * level.rows()) return;
    level.coarsening = found;
    add_level(find_patterns(space_, level), modes);
  }

  /// Smooths the finest near-null vectors with sweeps on A x = 0, which adapts them to the boundary
  /// conditions.
  void improve(Problem<Memory>& finest) const {
    constexpr int sweeps = 4;
    const Index count = finest.modes.extent(1);
    if (hierarchy_.near_null.size() == 0 && count == 1)
      choose_constant(space_, finest.a, finest.modes);
    Modes<Memory> spare(space_, without_zeroing, "near-null vectors", finest.a.rows(), count);
    iterate(space_, finest.a, sweeps, 1, -1 / top_of_spectrum, finest.modes, spare);
  }

  void descend(Problem<Memory> problem, bool finds_levels) const {
    auto& levels = hierarchy_.levels;
    for (std::size_t k = 0;; ++k) {
      problem.modes = scale_level(space_, levels[k], problem.a, problem.modes,
                                  k == 0 ? 0 : hierarchy_.negligible);
      if (levels[k].rows() <= coarsest_rows)
        return invert(space_, problem.a, hierarchy_.inverse, hierarchy_.negligible);
      if (k == 0) improve(problem);
      if (finds_levels && levels.size() < most_levels) coarsen(problem);
      if (k + 1 == levels.size()) return;
      // The usual 4 / 3 is too little for the coarse levels: Poisson's at 4M rows takes 17
      // iterations with it, and 14 with this.
      const double weight = k == 0 ? 4.0 / 3 : 1.5;
      problem =
          restrict_problem(space_, levels[k], problem, Pattern<Memory>(levels[k + 1].e), weight);
    }
  }

  /// Precomputes the pattern of R E, from the coarsest level up, for levels so small that a barrier
  /// costs as much as an SpMV. It stops before the hierarchy exceeds both `small_bytes` and four
  /// times the matrix as CSR. R E is as large as Q, and a level whose rows of it would be long is
  /// skipped.
  void find_shortcuts() const {
    constexpr Index small_entries = 1'000'000, long_row = 256, small_bytes = 24'000'000;
    if (capacity_of(space_).lanes == 1) return;
    const Pattern<Memory>& finest = hierarchy_.levels.front().e;
    const Index budget = std::max(small_bytes, 4 * (finest.bytes() + 8 * finest.entries()));
    for (auto level = hierarchy_.levels.rbegin() + 1; level != hierarchy_.levels.rend(); ++level) {
      const Index most = (budget - hierarchy_.bytes() - 4 * level->r.offsets.size()) / 8;
      if (level->e.entries() > small_entries || level->q.entries() > most) return;
      if (level->q.entries() > long_row * level->r.rows()) continue;
      if (auto re = sparse::pattern_of_product(space_, "R E", level->r, level->e, most))
        level->re = with_values<float>(space_, "R E", *re);
    }
  }

  void update_shortcuts() const {
    for (const Level<Memory>& level : hierarchy_.levels)
      if (level.re.entries() > 0) sparse::multiply_values(space_, level.r, level.e, level.re);
  }

  const Space& space_;
  Hierarchy<Memory>& hierarchy_;
};

template <class Space>
void SetUp<Space>::build(Csr<double, Memory> a, int block_size, Index first_row) const {
  refuse_flaws(space_, a, hierarchy_.near_null, first_row);
  add_level(a, block_size);
  descend({std::exchange(a, {}), hierarchy_.near_null}, true);
  find_shortcuts();
  update_shortcuts();
  space_.fence();
}

template <class Space>
void SetUp<Space>::update(Csr<double, Memory> a) const {
  descend({std::exchange(a, {}), hierarchy_.near_null}, false);
  update_shortcuts();
}

}  // namespace refrain::detail::multigrid
