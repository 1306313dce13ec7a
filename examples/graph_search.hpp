#pragma once

// Breadth-first search and shortest paths. Each pass works on a list that the last one wrote, so
// its extent comes from the State. Entry (v, w) of a matrix is an edge from v to w, as long as the
// entry's magnitude.

#include <cmath>

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

template <class Space>
using Graph = rf::CsrView<double, typename Space::Memory>;

/// A square grid, whose edges are 1 long along a row and 2.5 long between rows.
inline rf::HostMatrix grid_graph(rf::Index side) {
  rf::HostMatrix grid = rf::poisson2d(side);
  for (int v = 0; v < grid.rows; ++v)
    for (int edge = grid.offsets[v]; edge < grid.offsets[v + 1]; ++edge)
      grid.values[edge] = grid.column_indices[edge] / side == v / side ? 1 : 2.5;
  return grid;
}

/// The lanes that share a vertex's edges.
inline constexpr int edge_lanes = 8;

struct Frontier {
  int pass = 0;
  /// The vertices of this pass are those pushed in places [begin, end).
  rf::Index begin = 0, end = 1;
};

/// Runs passes from `source` until one pushes nothing. `improves(v, edge, w, pass)` says whether to
/// push w, which it may do once a pass.
template <rf::ExecutionSpace Space, class Improves>
int search(const Space& space, const Graph<Space>& graph, int source, const Improves& improves) {
  using Memory = typename Space::Memory;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): for the kernel to capture
  const auto offsets = graph.offsets(), columns = graph.column_indices();
  const rf::View<int**, Memory, rf::LayoutRight> lists(space, "lists", 2, graph.rows());
  const rf::Scalar<rf::Index, Memory> pushes(space, "pushes", 1);
  rf::deep_copy(space, rf::subview(lists, 0, 0), source);

  const auto frontier = rf::up_to(
      rf::Teams(graph.rows(), edge_lanes),
      REFRAIN_LAMBDA(const Frontier& s) { return s.end - s.begin; });
  const auto expand = rf::reduce_step(
      "expand", frontier, rf::Sum<int>{},
      REFRAIN_LAMBDA(const typename Space::Team& team, const Frontier& s, int& pushed) {
        const int v = lists(s.pass % 2, team.index());
        pushed += team.reduce(offsets(v), offsets(v + 1), rf::Sum<int>{}, [&](int edge, int& own) {
          const int w = columns(edge);
          if (!improves(v, edge, w, s.pass + 1)) return;
          lists(1 - s.pass % 2, rf::atomic_add(pushes.data(), 1) - s.end) = w;
          ++own;
        });
      },
      REFRAIN_LAMBDA(Frontier & s, int pushed) { s = {s.pass + 1, s.end, s.end + pushed}; });

  const rf::Scalar<Frontier, Memory> state(space, "search", {});
  rf::run(space, state,
          rf::repeat_while(REFRAIN_LAMBDA(const Frontier& s) { return s.begin < s.end; }, expand));
  return state.get().pass;
}

/// The first to reach a vertex gives it its level.
template <class Memory>
struct FirstVisit {
  rf::View<int*, Memory> levels;

  REFRAIN_FUNCTION bool operator()(int, int, int w, int pass) const {
    return rf::atomic_compare_exchange(&levels(w), -1, pass) == -1;
  }
};

/// The fewest edges from `source` to each vertex, or -1.
template <rf::ExecutionSpace Space>
rf::View<int*, typename Space::Memory> breadth_first(const Space& space, const Graph<Space>& graph,
                                                     int source) {
  const rf::View<int*, typename Space::Memory> levels(space, "levels", graph.rows());
  rf::deep_copy(space, levels, -1);
  rf::deep_copy(space, rf::subview(levels, source), 0);
  search(space, graph, source, FirstVisit<typename Space::Memory>{levels});
  return levels;
}

/// A vertex that has come nearer passes that on, as in Bellman and Ford's method.
template <class Memory>
struct ShorterPath {
  rf::View<const double*, Memory> lengths;
  rf::View<double*, Memory> distances;
  rf::View<int*, Memory> last_pushed;

  REFRAIN_FUNCTION bool operator()(int v, int edge, int w, int pass) const {
    const double distance = rf::atomic_load(&distances(v)) + std::fabs(lengths(edge));
    return distance < rf::atomic_min(&distances(w), distance) &&
           rf::atomic_exchange(&last_pushed(w), pass) != pass;
  }
};

/// The length of the shortest path from `source` to each vertex, or infinity.
template <rf::ExecutionSpace Space>
rf::View<double*, typename Space::Memory> shortest_paths(const Space& space,
                                                         const Graph<Space>& graph, int source) {
  const ShorterPath<typename Space::Memory> shorter{
      graph.values(), {space, "distances", graph.rows()}, {space, "last pushed", graph.rows()}};
  rf::deep_copy(space, shorter.distances, INFINITY);
  rf::deep_copy(space, rf::subview(shorter.distances, source), 0);
  search(space, graph, source, shorter);
  return shorter.distances;
}

}  // namespace example
