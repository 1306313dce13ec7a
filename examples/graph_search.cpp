// example_graph_search [FILE.mtx] searches from the first vertex of a file's graph, or of a grid.

#include "graph_search.hpp"

#include <algorithm>
#include <iostream>

namespace rf = refrain;

int main(int count, char** words) try {
  const rf::DefaultSpace space;
  const auto graph = rf::to_csr_view(
      space, count > 1 ? rf::read_matrix_market(words[1]) : example::grid_graph(200));
  const auto levels = example::breadth_first(space, graph, 0);
  const auto distances = example::shortest_paths(space, graph, 0);

  const auto level = rf::create_mirror_view(levels);
  const auto distance = rf::create_mirror_view(distances);
  rf::deep_copy(space, level, levels);
  rf::deep_copy(space, distance, distances);
  int reached = 0, deepest = 0;
  double farthest = 0;
  for (rf::Index v = 0; v < graph.rows(); ++v) {
    if (level(v) < 0) continue;
    ++reached;
    deepest = std::max(deepest, level(v));
    farthest = std::max(farthest, distance(v));
  }
  std::cout << reached << " of " << graph.rows() << " vertices are within " << deepest
            << " edges, and a distance of " << farthest << '\n';
} catch (const rf::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
