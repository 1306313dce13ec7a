// Two of the examples, whole, against the same source driven from the host.

#include "../examples/graph_search.hpp"
#include "../examples/relaxation.hpp"
#include "forms.hpp"

namespace refrain::perf {

template <class Space>
void race_relaxation(const Space& space, const std::string& how, double seconds, Index side) {
  const HostDriven host_driven;
  const auto start = example::make_grids(space, side), u = example::make_grids(space, side);
  space.fence();
  const auto solve = [&](const auto& where) {
    deep_copy(where, u, start);
    return example::relax(where, u, 1e-5, 100'000);
  };
  const example::Relaxed relaxed = solve(space);
  check_same("relaxation", relaxed.change, solve(host_driven).change);
  race(
      "loops", "relaxation, " + how, seconds, [&] { solve(space); }, [&] { solve(host_driven); },
      relaxed.passes);
}

template <class Space>
void race_search(const Space& space, const std::string& how, double seconds, Index side) {
  const HostDriven host_driven;
  const auto graph = to_csr_view(space, example::grid_graph(side));
  const auto solve = [&](const auto& where) { return example::breadth_first(where, graph, 0); };
  if (detail::download(space, solve(space)) != detail::download(host_driven, solve(host_driven)))
    throw Error("the searches disagree");
  race(
      "loops", "search, " + how, seconds, [&] { solve(space); }, [&] { solve(host_driven); },
      2 * side - 1);
}

void race_loops(double seconds, Index relaxation_side, Index search_side) {
  const CudaGraph graph({.lowering = Lowering::graph});
  race_relaxation(CudaGraph{}, "`automatic`", seconds, relaxation_side);
  race_relaxation(graph, "`graph`", seconds, relaxation_side);
  race_search(CudaGraph{}, "`automatic`", seconds, search_side);
  race_search(graph, "`graph`", seconds, search_side);
}

}  // namespace refrain::perf
