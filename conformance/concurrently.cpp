#include <stdexcept>

#include "graph_support.hpp"
#include "systems.hpp"

using test::download, test::Pair;
using test::has_branches;

namespace {

/// Runs `body` directly, as a recording or under a StaticGraph, in a subcase each.
template <class Space>
void in_every_way(const Space& space, const std::function<void()>& body) {
  SUBCASE("directly") { body(); }
  SUBCASE("recorded") { rf::record(space, "all", body).launch(); }
  SUBCASE("under StaticGraph") { rf::StaticGraph{space}(body); }
}

}  // namespace

TEST_CASE_TEMPLATE("branches follow what came before, and all precede what comes after", Space,
                   GRAPH_SPACES) {
  const Space space;
  const Pair<Space> a(space, 1000), b(space, 1000);
  in_every_way(space, [&] {
    rf::deep_copy(space, a.x, 2);
    rf::deep_copy(space, b.x, 3);
    rf::concurrently(space, [&] { a.add(1), a.add(10); }, [] {}, [&] { b.add(100); });
    rf::parallel_for(space, "join", 1000, test::Axpy<Space>{1, b.y, a.y});
  });
  CHECK(download(space, a.y) == std::vector(1000, 322));
}

TEST_CASE_TEMPLATE("many nested branches reduce at once, to the bits of a lone reduction", Space,
                   GRAPH_SPACES) {
  const Space space;
  constexpr Index outer = 3, inner = 7, n = 65'536;
  std::vector<test::Vector<Space, double>> values;
  std::vector<test::Scalar<Space, double>> sums;
  for (unsigned k = 0; k < outer * inner; ++k) {
    values.push_back(test::upload(space, test::random_vector(n, k)));
    sums.emplace_back(space, "sum");
  }
  in_every_way(space, [&] {
    rf::concurrently(space, outer, [&](Index i) {
      rf::concurrently(space, inner, [&](Index j) {
        const Index k = i * inner + j;
        rf::parallel_reduce(space, "sum", n, test::AddUp<Space, double>{values[k]}, sums[k]);
      });
    });
  });
  for (Index k = 0; k < outer * inner; ++k) {
    double alone = 0;
    rf::parallel_reduce(space, "sum", n, test::AddUp<Space, double>{values[k]}, alone);
    CHECK(sums[k].get() == alone);
  }
}

TEST_CASE_TEMPLATE("programs of every size run side by side" * doctest::test_suite("huge"), Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto run = [&](const test::Playground<Space>& p) {
    rf::run(space, p.state,
            rf::repeat_while(test::OuterGoesOn{}, p.count(),
                             rf::repeat_while(test::InnerGoesOn{}, p.fold(), p.mix())));
  };
  std::vector<test::Playground<Space>> alone, together;
  for (const Index n : {33, 2001, 2002, 20'000, 20'001, 140'001, 140'002}) {
    run(alone.emplace_back(space, n, 7));
    together.emplace_back(space, n, 7);
  }
  rf::record(space, "all", [&] {
    rf::concurrently(space, std::ssize(together), [&](Index k) { run(together[k]); });
  }).launch();
  for (std::size_t k = 0; k < alone.size(); ++k) {
    CHECK(together[k].state.get() == alone[k].state.get());
    CHECK(download(space, together[k].a) == download(space, alone[k].a));
  }
}

TEST_CASE_TEMPLATE("branches stand in the body of a loop", Space, GRAPH_SPACES) {
  const Space space;
  const Pair<Space> a(space), b(space);
  const test::Scalar<Space, int> count(space, "count");
  const rf::Recording both = rf::record(
      space, "both", [&] { rf::concurrently(space, [&] { a.add(1); }, [&] { b.add(2); }); });
  CHECK(has_branches(both));
  rf::run(
      space, count,
      rf::repeat_while(test::Below{5}, both, rf::update_step("count", test::Increment{}), both));
  CHECK(a.value() == 10);
  CHECK(b.value() == 20);
}

TEST_CASE_TEMPLATE("branches that wait, need the host or throw run in order", Space, GRAPH_SPACES) {
  const Space space;
  const Pair<Space> a(space), b(space);
  int seen = 0;
  const rf::Recording with_task = rf::record(space, "with a task", [&] {
    rf::concurrently(
        space, [&] { a.add(1); }, [&] { rf::host_task(space, "look", [&] { seen = a.value(); }); });
  });
  CHECK_FALSE(has_branches(with_task));
  with_task.launch();
  CHECK(seen == 1);

  rf::StaticGraph graph(space);
  graph([&] {
    a.add(1);
    rf::concurrently(
        space, [&] { a.add(1); }, [&] { b.add(1), space.fence(), b.add(1), b.add(1), b.add(1); });
  });
  const auto throwing = [&] {
    rf::concurrently(
        space, [&] { a.add(10); }, [&] { b.add(10), throw std::domain_error("the user's own"); });
  };
  CHECK_THROWS_AS(graph(throwing), std::domain_error);
  CHECK(a.value() == 13);
  CHECK(b.value() == 14);
  CHECK_ERROR(rf::concurrently(space, -1, [](Index) {}), "at least 0, not -1");
}
