// Views that are made and dropped inside a loop.

#include "graph_support.hpp"

namespace {

/// Adds 2 x to y through a temporary, which must start as zeros.
template <class Space>
void add_through_temporary(const test::Pair<Space>& p, Index spare = 0) {
  const Index n = p.y.size();
  const test::Vector<Space, int> temporary(p.space, "temporary", n + spare);
  rf::parallel_for(p.space, "out", n, test::Axpy<Space>{2, p.x, temporary});
  rf::parallel_for(p.space, "back", n, test::Axpy<Space>{1, temporary, p.y});
}

}  // namespace

TEST_CASE_TEMPLATE("each temporary starts as zeros, whatever its size", Space, ALL_SPACES) {
  const test::Pair<Space> p(Space(typename Space::Options{}), 1001);
  for (const Index spare : {500, 500, 0, 700, 3000, 1}) add_through_temporary(p, spare);
  CHECK(test::download(p.space, p.y) == std::vector(1001, 12));
}

TEST_CASE_TEMPLATE("a View made in a recording is zeroed at each launch", Space, GRAPH_SPACES) {
  const test::Pair<Space> p(Space(typename Space::Options{}), 1001);
  const rf::Recording step = rf::record(p.space, "step", [&] { add_through_temporary(p); });
  for (int launch = 0; launch < 3; ++launch) step.launch();
  CHECK(p.value() == 6);
  const auto launch = [&] { step.launch(); };
  CHECK(!test::has_branches(
      rf::record(p.space, "twice", [&] { rf::concurrently(p.space, launch, launch); })));
}

TEST_CASE_TEMPLATE("a temporary ends no segment of a StaticGraph", Space, GRAPH_SPACES) {
  const test::Pair<Space> p(Space(typename Space::Options{}), 1001);
  rf::StaticGraph graph(p.space);
  for (int call = 0; call < 20; ++call)
    graph([&] {
      add_through_temporary(p);
      add_through_temporary(p);
    });
  CHECK(test::download(p.space, p.y) == std::vector(1001, 80));
  if constexpr (test::HasGraphs<Space>) {
    CHECK(graph.counters().built == 1);
    CHECK(graph.counters().refreshed == 19);
  }
}
