#include <stdexcept>
#include <thread>

#include "graph_support.hpp"

using test::Pair;

TEST_CASE_TEMPLATE("native work runs in order, alone and in graphs, and keeps its captures", Space,
                   GRAPH_SPACES) {
  const Space space;
  const Pair<Space> p(space);
  const auto step = [&](const test::Vector<Space, int>& x) {
    rf::deep_copy(space, x, 5);
    rf::native(space, "axpy", [x, y = p.y](const Space& given) {
      rf::parallel_for(given, "axpy", 3, test::Axpy<Space>{1, x, y});
    });
    rf::parallel_for(space, "double", 3, test::Axpy<Space>{1, p.y, p.y});
  };
  const auto fresh = [&] { return test::Vector<Space, int>(space, "fresh", 3); };
  step(fresh());
  CHECK(p.value() == 10);
  const rf::Recording recorded = rf::record(space, "step", [&, x = fresh()] { step(x); });
  CHECK(p.value() == 10);
  recorded.launch();
  CHECK(p.value() == 30);
  rf::StaticGraph{space}([&] { step(fresh()); });
  CHECK(p.value() == 70);
}

TEST_CASE_TEMPLATE("what a graph could not hold throws inside native, with the remedy", Space,
                   GRAPH_SPACES) {
  const Space space, other(typename Space::Options{});
  const Pair<Space> p(space), elsewhere(other);
  const test::Scalar<Space, int> total(space, "total");
  const auto check_refused = [&](const std::function<void()>& mistake, const std::string& cause) {
    const auto call = [&] { rf::native(space, "mine", [&](const Space&) { mistake(); }); };
    const std::string text = R"(not allowed inside native "mine" because it )" + cause;
    CHECK_ERROR(call(), text);
    CHECK_ERROR(rf::record(space, "step", call).launch(), text);
    CHECK_ERROR(rf::StaticGraph{space}(call), text);
  };
  check_refused([&] { space.fence(); }, "waits; leave it out");
  check_refused([&] { total.get(); }, "waits; read it afterwards or in a host_task");
  check_refused([&] { test::Vector<Space, int>(space, "new", 1); }, "allocates; make it");
  check_refused([&] { elsewhere.add(1); }, "uses another queue");
  check_refused([&] { rf::host_task(space, "task", [] {}); }, "waits; put it before or after");
  rf::record(space, "step", [&] { p.add(1); }).launch();
  CHECK(p.value() == 1);
}

TEST_CASE_TEMPLATE("a host task runs at each launch, on the caller, between the work around it",
                   Space, GRAPH_SPACES) {
  const Space space;
  const Pair<Space> p(space);
  std::vector<int> seen;
  const std::thread::id caller = std::this_thread::get_id();
  const rf::Recording step = rf::record(space, "step", [&] {
    p.add(1);
    rf::host_task(space, "look", [&, calls = 0]() mutable {
      CHECK(std::this_thread::get_id() == caller);
      seen.push_back(p.value());
      rf::deep_copy(space, p.x, ++calls);
    });
    p.add(100);
  });
  CHECK(seen.empty());
  CHECK(step.plan().host_driven);
  step.launch();
  rf::record(space, "outer", [&] { step.launch(); }).launch();
  rf::StaticGraph{space}([&] { step.launch(); });
  CHECK(seen == std::vector{1, 102, 304});
  CHECK(p.value() == 604);
}

TEST_CASE_TEMPLATE("an inner loop with foreign work runs 0, 1 and many passes", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Playground<Space> game(space, 33, 4);
  const Pair<Space> p(space);
  int tasks = 0;
  const auto around = [&](const rf::Recording& step) {
    return rf::repeat_while(test::OuterGoesOn{}, game.count(),
                            rf::repeat_while(test::InnerGoesOn{}, step, game.fold()));
  };
  const auto with_native = around(rf::record(
      space, "native", [&] { rf::native(space, "add", [p](const Space&) { p.add(1); }); }));
  const auto with_task =
      around(rf::record(space, "task", [&] { rf::host_task(space, "count", [&] { ++tasks; }); }));
  rf::run(space, game.state, with_native);
  CHECK(p.value() == 1 + 8 + 27);
  game.state.set({.passes = 4});
  CHECK(rf::plan(space, game.state, with_task).host_driven);
  rf::record(space, "whole", [&] { rf::run(space, game.state, with_task); }).launch();
  CHECK(tasks == 1 + 8 + 27);
}

TEST_CASE_TEMPLATE("a host task that throws ends the launch, and the next launch works", Space,
                   GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  bool throws = true;
  const rf::Recording step = rf::record(p.space, "step", [&] {
    p.add(1);
    rf::host_task(p.space, "maybe", [&] {
      if (std::exchange(throws, false)) throw std::domain_error("the user's own");
    });
    p.add(10);
  });
  CHECK_THROWS_AS(step.launch(), std::domain_error);
  step.launch();
  CHECK(p.value() == 12);
}

TEST_CASE_TEMPLATE("under StaticGraph a native function sees its caller's variables as they are",
                   Space, GRAPH_SPACES) {
  const Pair<Space> p{Space{}}, q{Space{}};
  rf::StaticGraph graph(p.space);
  int amount = 0;
  const auto add_to = [&](const Pair<Space>& pair) {
    rf::native(p.space, "stage", [&](const Space&) { pair.add(amount); });
  };
  for (int call = 0; call < 3; ++call)
    graph([&] {
      for (amount = 1; amount <= 50; ++amount) add_to(p), q.add(1);
      rf::concurrently(
          p.space, [&] { amount = 10'000, add_to(p); }, [&] { amount = 7, add_to(q); });
      amount = 0;
    });
  CHECK(p.value() == 3 * 11'275);
  CHECK(q.value() == 3 * 57);
}
