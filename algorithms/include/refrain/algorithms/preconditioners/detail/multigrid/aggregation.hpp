#pragma once

// Groups a level's nodes into aggregates, along their strong links.
//
// The roots are a distance-2 independent set, chosen by hashed priorities after Bell, Dalton and
// Olson (2012), and each takes its neighbours. A second such set among the rest does so too. What
// is then left joins its strongest neighbour. A node with no strong link joins nothing.

#include <cmath>
#include <cstdint>

#include <refrain/algorithms/preconditioners/detail/multigrid/level.hpp>

namespace refrain::detail::multigrid {

/// Links between nodes, with their weights, and which of them are strong. Each node has a strong
/// link to itself.
template <class Memory>
struct Graph : Csr<double, Memory> {
  View<std::uint8_t*, Memory> strong;

  /// The join over a node's strong links of `term(neighbour)`, which is never negative.
  template <class Team, class R, class Term, class T = typename R::value_type>
  REFRAIN_FUNCTION T over_strong(const Team& team, const R& reducer, const Term& term) const {
    const Index i = team.index();
    return team.reduce(this->begin(i), this->end(i), reducer, [&, this](int k, T& total) {
      total = reducer.join(total, term(this->columns(k)) * strong(k));
    });
  }
};

/// The strength of each connection in a scalar problem: -a_ij, times the signs of the near-null
/// vector at i and j.
template <class Memory>
struct WeighLinks {
  Csr<double, Memory> a;
  Modes<Memory> mode;
  View<double*, Memory> weights;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    const auto sign = [this](Index j) { return (mode(j, 0) > 0) - (mode(j, 0) < 0); };
    team.for_each(a.begin(i), a.end(i),
                  [&, this](int k) { weights(k) = -a.values(k) * (sign(i) * sign(a.columns(k))); });
  }
};

/// Writes two matrices whose product has the squared Frobenius norm of each block of A: the squares
/// of A's entries with each node's rows merged, and the map from rows to nodes.
template <class Memory>
struct SplitIntoBlocks {
  Csr<double, Memory> a, squares, to_nodes;
  int block_size;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const int row = static_cast<int>(i);
    to_nodes.offsets(i) = row;
    if (row % block_size == 0) squares.offsets(row / block_size) = a.offsets(i);
    if (i == a.rows()) return;
    to_nodes.columns(i) = row / block_size;
    to_nodes.values(i) = 1;
    for (int k = a.begin(i); k < a.end(i); ++k) squares.values(k) = a.values(k) * a.values(k);
  }
};

template <class Memory>
struct FindHeaviest {
  Csr<double, Memory> links;
  View<double*, Memory> heaviest;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    const double most =
        team.reduce(links.begin(i), links.end(i), Max<double>{}, [&, this](int k, double& top) {
          top = std::fmax(top, links.columns(k) == i ? 0 : links.values(k));
        });
    if (team.lane() == 0) heaviest(i) = std::sqrt(most);
  }
};

/// A link is strong if its weight exceeds `share` times the geometric mean of its two nodes'
/// heaviest links.
template <class Memory>
struct MarkStrong {
  Graph<Memory> graph;
  /// The square root of the weight of each node's heaviest link.
  View<double*, Memory> heaviest;
  double share;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    team.for_each(graph.begin(i), graph.end(i), [&, this](int k) {
      const int j = graph.columns(k);
      graph.strong(k) = j == i || graph.values(k) > share * heaviest(i) * heaviest(j);
    });
  }
};

/// The strength-of-connection graph of a scaled matrix. Unless it is `scalar`, a link's weight is
/// its block's squared Frobenius norm.
template <class Space, class Memory>
Graph<Memory> strength_graph(const Space& space, const Csr<double, Memory>& a,
                             const Modes<Memory>& modes, int block_size, bool scalar) {
  const Index rows = a.rows(), nodes = rows / block_size;
  Csr<double, Memory> links = with_values<double>(space, "weights", a);
  if (scalar) {
    parallel_for(space, "weigh links", teams_for(space, a),
                 WeighLinks<Memory>{a, modes, links.values});
  } else {
    links.offsets = {space, without_zeroing, "nodes", nodes + 1};
    const SplitIntoBlocks<Memory> split{
        a, links,
        with_values<double>(
            space, "to nodes",
            Pattern<Memory>{nodes, {space, "to nodes", rows + 1}, {space, "to nodes", rows}}),
        block_size};
    parallel_for(space, "split into blocks", rows + 1, split);
    links = with_values<double>(space, "weights",
                                sparse::or_too_large(sparse::pattern_of_product(
                                    space, "links", split.squares, split.to_nodes)));
    sparse::multiply_values(space, split.squares, split.to_nodes, links);
  }
  const Graph<Memory> graph{links, {space, without_zeroing, "strong links", links.entries()}};
  const View<double*, Memory> heaviest(space, without_zeroing, "heaviest links", nodes);
  parallel_for(space, "find heaviest", teams_for(space, links),
               FindHeaviest<Memory>{links, heaviest});
  parallel_for(space, "mark strong", teams_for(space, links),
               MarkStrong<Memory>{graph, heaviest, scalar ? 0.25 : 0.25 * 0.25});
  return graph;
}

/// The search for a distance-2 maximal independent set (MIS-2) of roots. A candidate's key is its
/// priority, until it is `chosen` or drops out with 0.
template <class Memory>
struct RootSearch {
  using Key = std::uint32_t;
  static constexpr Key chosen = highest<Key>;

  Graph<Memory> graph;
  /// Each node's root, or -1.
  View<int*, Memory> root;
  /// Each node's own key, and the greatest among its neighbours.
  View<Key*, Memory> key, near;

  template <class Team>
  REFRAIN_FUNCTION Key greatest(const Team& team, const View<Key*, Memory>& of) const {
    return graph.over_strong(team, Max<Key>{}, of);
  }
};

/// A node without an aggregate is a candidate if at least `least` of its neighbours have none
/// either.
template <class Memory>
struct PickCandidates : RootSearch<Memory> {
  int least;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    const int free = this->graph.over_strong(
        team, Sum<int>{}, [&, this](int j) { return int{j != i} & int{this->root(j) < 0}; });
    if (team.lane() != 0) return;
    this->key(i) = this->root(i) < 0 && free >= least ? hashed(i) + 1 : 0;
    this->near(i) = 0;
  }
};

template <class Memory>
struct MaxOverNeighbours : RootSearch<Memory> {
  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    if (this->root(i) >= 0 || this->near(i) == this->chosen) return;
    const auto top = this->greatest(team, this->key);
    if (team.lane() == 0) this->near(i) = top;
  }
};

/// A candidate becomes a root if it has the greatest key within two links, and drops out if there
/// is a root within two.
template <class Memory>
struct SelectRoots : RootSearch<Memory> {
  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, int& undecided) const {
    const Index i = team.index();
    const auto own = this->key(i);
    if (own == 0 || own == this->chosen) return;
    const auto top = this->greatest(team, this->near);
    if (top == this->chosen || top == own)
      team.single([&, this] { this->key(i) = top == own ? this->chosen : 0; });
    else
      ++undecided;
  }
};

template <class Memory>
struct JoinRoot : RootSearch<Memory> {
  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const int i = static_cast<int>(team.index());
    if (this->root(i) >= 0) return;
    const int found = this->graph.over_strong(
        team, Max<int>{}, [this](int j) { return (this->key(j) == this->chosen) * (j + 1); });
    if (team.lane() == 0) this->root(i) = this->key(i) == this->chosen ? i : found - 1;
  }
};

template <class Memory>
struct CountRoots {
  View<int*, Memory> root, number;
  REFRAIN_FUNCTION void operator()(Index i) const { number(i) = root(i) == i; }
};

/// Counts or lists the columns of T: each row of an aggregate has that aggregate's `modes` columns.
template <class Memory>
struct ListAggregate {
  Graph<Memory> graph;
  View<int*, Memory> root, number;
  int block_size, modes;
  Pattern<Memory> t;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const Index node = i / block_size;
    int joined = root(node);
    double heaviest = 0;
    for (int k = graph.begin(node); root(node) < 0 && k < graph.end(node); ++k)
      if (graph.strong(k) != 0 && graph.values(k) > heaviest && root(graph.columns(k)) >= 0)
        heaviest = graph.values(k), joined = root(graph.columns(k));
    if (joined < 0) return;
    if (t.entries() == 0) t.offsets(i) = modes;
    for (int c = 0; t.entries() > 0 && c < modes; ++c)
      t.columns(t.begin(i) + c) = number(joined) * modes + c;
  }
};

/// Aggregates the nodes, and gives the pattern of the tentative prolongator T. It waits.
template <class Space, class Memory>
Pattern<Memory> aggregate(const Space& space, const Graph<Memory>& graph, int block_size,
                          int modes) {
  const Index nodes = graph.rows();
  const SmallTeams teams = teams_for(space, graph);
  const RootSearch<Memory> search{graph,
                                  {space, without_zeroing, "roots", nodes},
                                  {space, without_zeroing, "keys", nodes},
                                  {space, without_zeroing, "keys nearby", nodes}};
  deep_copy(space, search.root, -1);
  for (int least = 1; least <= 2; ++least) {
    parallel_for(space, "pick candidates", teams, PickCandidates<Memory>{search, least});
    for (int undecided = 1; undecided > 0;) {
      parallel_for(space, "max over neighbours", teams, MaxOverNeighbours<Memory>{search});
      parallel_reduce(space, "select roots", teams, SelectRoots<Memory>{search}, undecided);
    }
    parallel_for(space, "join root", teams, JoinRoot<Memory>{search});
  }
  const View<int*, Memory> number(space, "aggregates", nodes + 1);
  parallel_for(space, "count roots", nodes, CountRoots<Memory>{search.root, number});
  const Index width = sparse::counts_to_offsets(space, number) * modes, rows = nodes * block_size;
  return sparse::count_and_list(space, "T", rows, width, [&](const Pattern<Memory>& t) {
    parallel_for(space, "list aggregates", rows,
                 ListAggregate<Memory>{graph, search.root, number, block_size, modes, t});
  });
}

}  // namespace refrain::detail::multigrid
