#include <future>
#include <optional>
#include <stdexcept>

#include "graph_support.hpp"

using test::Axpy, test::download, test::Pair;

namespace {

/// The segments that were built and refreshed must be these. Without graphs, every call is direct.
template <class Space>
void check_counters(const rf::StaticGraph& graph, Index calls, Index built, Index refreshed) {
  const rf::StaticGraph::Counters c = graph.counters();
  using Four = std::vector<Index>;
  CHECK(Four{c.calls, c.built, c.refreshed, c.direct} ==
        (test::HasGraphs<Space> ? Four{calls, built, refreshed, 0} : Four{calls, 0, 0, calls}));
}

struct ReadThroughPointer {
  const int* from;
  int* to;
  REFRAIN_FUNCTION void operator()(Index i) const { to[i] = from[i]; }
};

}  // namespace

TEST_CASE_TEMPLATE("StaticGraph follows new values, Views and extents with one graph", Space,
                   GRAPH_SPACES) {
  const Space space;
  const test::Vector<Space, int> y(space, "y", 2000);
  std::vector<int> expected(2000);
  rf::StaticGraph graph(space);
  for (int t = 1; t <= 6; ++t) {
    const int n = t * t * t * 9;
    const auto x = test::upload(space, std::vector<int>(n, t));
    graph([&] {
      rf::parallel_for(space, "axpy", n, REFRAIN_LAMBDA(Index i) { y(i) += t * x(i); });
      rf::parallel_for(space, "axpy", 1, Axpy<Space>{-t, x, y});
    });
    for (int i = 1; i < n; ++i) expected[i] += t * t;
  }
  CHECK(download(space, y) == expected);
  check_counters<Space>(graph, 6, 1, 5);
}

TEST_CASE_TEMPLATE("StaticGraph follows arguments that stay, change and come back", Space,
                   GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  rf::StaticGraph graph(p.space);
  for (const int a : {1, 1, 10, 10, 1, 100}) {
    const auto x = test::upload(p.space, std::vector(3, a));  // often at the last one's address
    graph([&] {
      rf::deep_copy(p.space, p.x, x);
      p.add(a);
    });
  }
  CHECK(p.value() == 10'203);
  check_counters<Space>(graph, 6, 1, 5);
}

TEST_CASE_TEMPLATE("StaticGraph builds again for new operations, and keeps the old graph", Space,
                   GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  rf::StaticGraph graph(p.space);
  for (int t = 0; t < 6; ++t)
    graph([&] {
      p.add(t);
      if (t % 2 == 1) p.add(100);
    });
  graph([] {});
  CHECK(p.value() == 315);
  check_counters<Space>(graph, 7, 2, 4);
}

TEST_CASE_TEMPLATE("a long body is refreshed as a whole", Space, GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  rf::StaticGraph graph(p.space);
  for (int t = 0; t < 3; ++t)
    graph([&] {
      for (int k = 0; k < 333; ++k) p.add(t * k);
    });
  CHECK(p.value() == 3 * 333 * 166);
  check_counters<Space>(graph, 3, 1, 2);
}

TEST_CASE_TEMPLATE("what ends a segment sees the work before it", Space, GRAPH_SPACES) {
  const Space space, other(typename Space::Options{});
  const Pair<Space> p(space), elsewhere(other);
  const test::Scalar<Space, int> total(space, "total");
  int seen = 0;
  std::function<void()> interruption;
  SUBCASE("a fence") {
    interruption = [&] { space.fence(), seen = p.value(); };
  }
  SUBCASE("a copy to the host") {
    interruption = [&] { seen = p.value(); };
  }
  SUBCASE("a host result") {
    interruption = [&] { rf::parallel_reduce(space, "sum", 1, test::AddUp<Space>{p.y}, seen); };
  }
  SUBCASE("a host task") {
    interruption = [&] { rf::host_task(space, "look", [&] { seen = p.value(); }); };
  }
  SUBCASE("another queue") {
    interruption = [&] { elsewhere.add(1), seen = -1; };
  }

  rf::StaticGraph graph(space);
  for (int t = 0; t < 3; ++t) {
    graph([&] {
      p.add(1);
      interruption();
      p.add(10);
      total.set(t);
    });
    CHECK((seen == -1 || seen == 11 * t + 1));
  }
  CHECK(p.value() == 33);
  CHECK(total.get() == 2);
  check_counters<Space>(graph, 3, 2, 4);
}

TEST_CASE_TEMPLATE("a body that throws has queued what came before", Space, GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  rf::StaticGraph graph(p.space);
  const auto throwing = [&] {
    p.add(1);
    throw std::domain_error("the user's own");
  };
  CHECK_THROWS_AS(graph(throwing), std::domain_error);
  const auto throwing_later = [&] {
    p.add(10);
    rf::native(p.space, "throws", [](const Space&) { throw std::domain_error("the user's own"); });
    p.add(1000);
  };
  CHECK_THROWS_AS(graph(throwing_later), std::domain_error);
  graph([&] { p.add(100); });
  CHECK(p.value() == 111);
}

TEST_CASE_TEMPLATE("an allocation that fails in a body loses nothing" *
                       doctest::test_suite("fails on purpose"),
                   Space, GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  rf::StaticGraph graph(p.space);
  const auto greedy = [&] {
    p.add(1);
    test::Vector<Space, char>(p.space, "vast", Index{1} << 50);
  };
  CHECK_ERROR(graph(greedy), R"("vast": not enough memory for 1125899906842624 bytes)");
  graph([&] { p.add(1); });
  CHECK(p.value() == 2);
}

TEST_CASE_TEMPLATE("memory and graphs dropped in a body last until its work is queued", Space,
                   GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  std::optional doomed = test::upload(p.space, std::vector{7, 8, 9});
  std::optional old = rf::record(p.space, "old", [&] { p.add(1); });
  rf::StaticGraph graph(p.space);
  graph([&] {
    rf::parallel_for(p.space, "copy", 3, ReadThroughPointer{doomed->data(), p.y.data()});
    old->launch();
    doomed.reset();
    old.reset();
    const std::vector<int> litter(3, -1);
    p.add(litter[0] + 11);
  });
  CHECK(download(p.space, p.y) == std::vector{18, 19, 20});
}

TEST_CASE_TEMPLATE("StaticGraphs nest, hold recordings and are recorded", Space, GRAPH_SPACES) {
  const Space space, other(typename Space::Options{});
  const Pair<Space> p(space), q(other);
  rf::StaticGraph outer(space), inner(space), apart(other);
  for (int t = 1; t <= 2; ++t)
    outer([&] {
      p.add(t);
      inner([&] { p.add(10 * t); });
      rf::record(space, "step", [&] { inner([&] { p.add(100 * t); }); }).launch();
      apart([&] { q.add(t), p.add(1000 * t), q.add(t); });
    });
  CHECK(p.value() == 3333);
  CHECK(q.value() == 6);
  CHECK(inner.counters().direct == 4);
  CHECK_ERROR(rf::record(space, "step", [&] { apart([] {}); }), "another queue");
}

TEST_CASE_TEMPLATE("a program under StaticGraph follows its changing limit and extent", Space,
                   GRAPH_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Scalar<Space, int> count(space, "count");
  const Pair<Space> p(space);
  rf::StaticGraph graph(space);
  int total = 0;
  for (const int limit : {3, 0, 40, 1}) {
    graph([&] {
      count.set(0);
      rf::run(space, count,
              rf::repeat_while(test::Below{limit}, rf::update_step("count", test::Increment{}),
                               rf::record(space, "add", [&] { p.add(limit); })));
    });
    CHECK(count.get() == limit);
    CHECK(p.value() == (total += limit * limit));
  }
  check_counters<Space>(graph, 4, 1, 3);
}

TEST_CASE_TEMPLATE("static graphs and Views end quietly at exit", Space, GRAPH_SPACES) {
  static std::optional<std::pair<rf::StaticGraph, rf::Recording>> kept;  // older than the runtime
  const Pair<Space> p{Space(typename Space::Options{})};
  kept.emplace(rf::StaticGraph(p.space), rf::record(p.space, "step", [&] { p.add(1); }));
  kept->first([&] { kept->second.launch(); });
  CHECK(p.value() == 1);
}
