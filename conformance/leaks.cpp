#include "graph_support.hpp"
#include "usage.hpp"

TEST_CASE_TEMPLATE("ten thousand cycles of record, launch and destroy leak nothing" *
                       doctest::test_suite("huge"),
                   Space, GRAPH_SPACES) {
  const Space space;
  const test::Pair<Space> kept(space);
  const test::Scalar<Space, int> count(space, "count");
  const auto cycle = [&] {
    const test::Pair<Space> fresh(space, 256);
    const rf::Recording step = rf::record(space, "a step with a long label", [&] {
      rf::concurrently(
          space, [&] { kept.add(1); },
          [&] { rf::native(space, "native", [fresh](const Space&) { fresh.add(1); }); });
    });
    rf::record(space, "loop", [&] {
      count.set(0);
      rf::run(space, count,
              rf::repeat_while(test::Below{1}, step, rf::update_step("count", test::Increment{})));
    }).launch();
    rf::StaticGraph graph(space);
    for (int call = 0; call < 2; ++call) graph([&] { step.launch(); });
  };
  constexpr int warm_up = 200, cycles = 10'000;
  for (int k = 0; k < warm_up; ++k) cycle();
  const test::Usage before = test::bytes_in_use(space);
  for (int k = 0; k < cycles; ++k) cycle();
  const test::Usage after = test::bytes_in_use(space);
  CHECK(kept.value() == 3 * (warm_up + cycles));
  // The smallest block that could leak is 32 bytes on the host, and the driver's pools are coarse.
  CHECK(after.host - before.host < 16 * cycles);
  CHECK(after.device - before.device <= 0);
}
