// A recording's body swaps its Views once, however often the recording is launched.

#include <array>
#include <utility>

#include "graph_support.hpp"

namespace swaps {

/// Two time levels. A step makes the next one more than the current, and then swaps them.
template <class Space>
struct Levels {
  explicit Levels(const Space& where)
      : space(where),
        one(test::upload(where, std::vector{1})),
        u(where, "u", 1),
        v(where, "v", 1) {}

  void advance(test::Vector<Space, int>& now, test::Vector<Space, int>& next) const {
    rf::deep_copy(space, next, now);
    rf::parallel_for(space, "add", 1, test::Axpy<Space>{1, one, next});
    std::swap(now, next);
  }
  rf::Recording record(int steps) {
    return rf::record(space, "steps", [&, this] {
      for (int k = 0; k < steps; ++k) advance(u, v);
    });
  }
  int value() const { return test::download(space, u)[0]; }

  Space space;
  test::Vector<Space, int> one, u, v;
};

constexpr const char* refusal = "with another View, but only as it is recorded";

}  // namespace swaps

TEST_CASE_TEMPLATE("a recording that leaves Views swapped cannot be launched twice in a row", Space,
                   GRAPH_SPACES) {
  swaps::Levels<Space> levels{Space{}};
  const Space& space = levels.space;
  const rf::Recording odd = levels.record(3);
  odd.launch();
  CHECK_ERROR(odd.launch(), swaps::refusal);
  CHECK_ERROR(rf::StaticGraph{space}([&] { odd.launch(); }), swaps::refusal);
  CHECK(levels.value() == 3);
  CHECK(levels.u.label() == "v");

  const rf::Recording outer = rf::record(space, "outer", [&] { levels.record(1).launch(); });
  outer.launch();
  CHECK_ERROR(outer.launch(), swaps::refusal);
  CHECK(levels.value() == 4);

  const std::array three{levels.record(1), levels.record(1), levels.record(1)};
  for (const rf::Recording& each : three) each.launch();
  CHECK_ERROR(three[0].launch(), swaps::refusal);
  const auto twice = [&] { three[0].launch(), three[0].launch(); };
  CHECK_ERROR(rf::record(space, "twice", twice), swaps::refusal);
  CHECK(levels.value() == 7);

  const test::Scalar<Space, int> count(space, "count");
  const auto loop = rf::repeat_while(test::Below{3}, levels.record(1),
                                     rf::update_step("count", test::Increment{}));
  CHECK_ERROR(rf::run(space, count, loop), swaps::refusal);

  levels = swaps::Levels<Space>{space};
  const rf::Recording shift =
      rf::record(space, "shift", [&] { levels.v = std::exchange(levels.u, {space, "fresh", 1}); });
  shift.launch();
  CHECK_ERROR(shift.launch(), swaps::refusal);
}

TEST_CASE_TEMPLATE("swapped parts of one View, and swapped unmanaged Views, are followed too",
                   Space, GRAPH_SPACES) {
  swaps::Levels<Space> levels{Space{}};
  const test::Vector<Space, int> both(levels.space, "both", 2);
  const auto check_swapping = [&](const auto& part) {
    rf::deep_copy(levels.space, both, 0);
    levels.u = part(0);
    levels.v = part(1);
    const rf::Recording there = levels.record(1), back = levels.record(1), even = levels.record(2);
    for (const rf::Recording& each : {there, back, even, even, there}) each.launch();
    CHECK_ERROR(there.launch(), swaps::refusal);
    back.launch();
    CHECK(levels.value() == 8);
  };
  check_swapping([&](int k) { return rf::subview(both, rf::Range(k, k + 1)); });
  check_swapping([&](int k) { return test::Vector<Space, int>(both.data() + k, 1); });
  CHECK(levels.u.label() == "unlabelled");
}

TEST_CASE_TEMPLATE("Views that are resized, or moved along an array, have not been swapped", Space,
                   GRAPH_SPACES) {
  swaps::Levels<Space> levels{Space{}};
  const Space& space = levels.space;
  levels.record(1).launch();
  rf::resize(space, levels.u, 2);
  rf::resize(space, levels.v, 2);
  levels.record(1).launch();
  CHECK(levels.value() == 2);

  const test::Vector<Space, int> all(space, "all", 4);
  const auto part = [&](int k) { return rf::subview(all, rf::Range(k, k + 1)); };
  const auto stages_twice = [&](int parts) {
    const rf::Recording stages = rf::record(space, "stages", [&] {
      for (int k = 0; k < 2; ++k) {
        levels.v = part(k % parts);
        levels.u = part((k + 1) % parts);
        rf::parallel_for(space, "add", 1, test::Axpy<Space>{1, levels.one, levels.u});
      }
    });
    stages.launch(), stages.launch();
  };
  levels.u = levels.v = {};
  stages_twice(2);
  CHECK(test::download(space, all) == std::vector{2, 2, 0, 0});
  levels.v = part(0);
  levels.u = part(1);
  stages_twice(3);
  CHECK(test::download(space, all) == std::vector{2, 4, 2, 0});

  levels.record(1).launch();
  rf::record(space, "on", [&] { levels.u = part(0), levels.v = part(3); }).launch();
  levels.record(1).launch();
  CHECK(levels.value() == 3);
}

TEST_CASE_TEMPLATE("swaps that cancel, alternate or end with the body are recorded", Space,
                   GRAPH_SPACES) {
  swaps::Levels<Space> levels{Space{}};
  const Space& space = levels.space;
  const auto three_times = [&](const auto& work) {
    const int before = levels.value();
    for (int k = 0; k < 3; ++k) work();
    return levels.value() - before;
  };
  const rf::Recording even = levels.record(2);
  CHECK(three_times([&] { even.launch(); }) == 6);
  CHECK(three_times([&] { levels.record(1).launch(); }) == 3);
  rf::StaticGraph graph(space);
  CHECK(three_times([&] { graph([&] { levels.advance(levels.u, levels.v); }); }) == 3);

  const rf::Recording there = levels.record(1), back = levels.record(1);
  const auto alternate = [&] { there.launch(), back.launch(); };
  CHECK(three_times(alternate) == 6);
  const rf::Recording both = rf::record(space, "both", alternate);
  CHECK(three_times([&] { both.launch(); }) == 6);
  const test::Scalar<Space, int> state(space, "state");
  CHECK(three_times([&] { rf::run(space, state, rf::sequence(there, back)); }) == 6);
  CHECK(three_times([&] {
          there.launch();
          std::swap(levels.u, levels.v);
          levels.advance(levels.u, levels.v);
        }) == 6);

  const rf::Recording nested = rf::record(space, "nested", [&] {
    levels.advance(levels.u, levels.v);
    levels.record(1).launch();
  });
  CHECK(three_times([&] { nested.launch(); }) == 6);
  test::Vector<Space, int> p(space, "p", 1), q(space, "q", 1);
  const rf::Recording fresh = rf::record(space, "fresh", [&] {
    p = {space, "p", 1};
    q = {space, "q", 1};
    even.launch();
  });
  CHECK(three_times([&] { fresh.launch(); }) == 6);

  const auto on_copies = [&] {
    const rf::Recording local = rf::record(space, "local", [&] {
      std::vector copies{levels.u, levels.v};
      levels.advance(copies[0], copies[1]);
      rf::deep_copy(space, levels.u, copies[0]);
    });
    local.launch(), local.launch();
  };
  CHECK(three_times(on_copies) == 6);
  CHECK(three_times([&] { graph(on_copies); }) == 6);
}
