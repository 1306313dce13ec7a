// Several threads on one queue.

#include <sys/prctl.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "graph_support.hpp"

using test::Pair;

namespace {

void on_another_thread(const std::function<void()>& work) {
  std::async(std::launch::async, work).get();
}

}  // namespace

TEST_CASE_TEMPLATE("threads that each make a default space get their own results", Space,
                   GRAPH_SPACES) {
  const auto count_wrong = [](int own) {
    const Pair<Space> p(Space{}, 100);
    const test::Scalar<Space, int> total(p.space, "total");
    const test::AddUp<Space> sum{p.y};
    rf::StaticGraph graph(p.space);
    int wrong = 0;
    for (int round = 1; round <= 150; ++round) {
      p.add(own);
      rf::record(p.space, "add", [&] { p.add(own); }).launch();
      graph([&] {
        p.add(own);
        rf::native(p.space, "add", [&](const Space&) { p.add(own); });
        rf::parallel_reduce(p.space, "sum", 100, sum, total);
      });
      int reduced = 0;
      rf::parallel_reduce(p.space, "sum", 100, sum, reduced);
      wrong += reduced != 400 * round * own || total.get() != reduced;
    }
    return wrong;
  };
  std::vector<std::future<int>> others;
  for (int own = 2; own <= 4; ++own)
    others.push_back(std::async(std::launch::async, count_wrong, own));
  CHECK(count_wrong(1) == 0);
  for (std::future<int>& other : others) CHECK(other.get() == 0);
}

TEST_CASE_TEMPLATE("a slow recording does not take the work of another thread", Space, ALL_SPACES) {
  const Pair<Space> mine{Space{}}, theirs{Space{}}, shared{Space{}};
  const test::Axpy<Space> add{1, theirs.x, theirs.y};
  const test::Axpy<Space> add_apart{1, shared.x, shared.y};
  std::future<void> with_its_own, with_a_share;
  const rf::Recording step = rf::record(mine.space, "step", [&] {
    with_its_own =
        std::async(std::launch::async, [&] { rf::parallel_for(Space{}, "add", 3, add); });
    with_a_share =
        std::async(std::launch::async, [&] { rf::parallel_for(mine.space, "add", 3, add_apart); });
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    mine.add(1);
  });
  with_its_own.get();
  with_a_share.get();
  for (int k = 0; k < 5; ++k) step.launch();
  CHECK(mine.value() == 5);
  CHECK(theirs.value() == 1);
  CHECK(shared.value() == 1);
}

TEST_CASE_TEMPLATE("a recording that sleeps long does not take a stranger's work", Space,
                   ALL_SPACES) {
  const Pair<Space> p{Space{}};
  std::promise<void> begun;
  auto stranger =
      std::async(std::launch::async, [&, go = begun.get_future()] { go.wait(), p.add(100); });
  const rf::Recording step = rf::record(p.space, "step", [&] {
    begun.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(1400));
    p.add(1);
  });
  stranger.get();
  for (int k = 0; k < 5; ++k) step.launch();
  CHECK(p.value() == 105);
}

TEST_CASE_TEMPLATE("a thread that a body starts and hands the space to is recorded, in order" *
                       doctest::skip(prctl(PR_GET_TIMERSLACK) < 0),
                   Space, GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  const auto body = [&] {
    p.add(1);
    on_another_thread(
        [&] { rf::parallel_for(p.space, "double", 3, test::Axpy<Space>{1, p.y, p.y}); });
    on_another_thread([&] { rf::record(p.space, "inner", [&] { p.add(10); }).launch(); });
  };
  const rf::Recording step = rf::record(p.space, "step", body);
  CHECK(p.value() == 0);
  step.launch();
  step.launch();
  CHECK(p.value() == 36);
  rf::StaticGraph{p.space}([&] {
    body();
    on_another_thread([&] { CHECK(p.value() == 84); });
  });
  CHECK_ERROR(rf::record(p.space, "step", [&] { on_another_thread([&] { p.space.fence(); }); }),
              R"(fence: not allowed while recording "step")");
}

TEST_CASE_TEMPLATE("a thread that could be a recording's helper or a stranger gets an error", Space,
                   ALL_SPACES) {
  const Pair<Space> p{Space{}};
  const auto helper = [&] { rf::deep_copy(Space{}, p.y, 1); };
  CHECK_ERROR(rf::record(p.space, "step", [&] { on_another_thread(helper); }),
              R"(another thread is recording "step" on this queue, and seems to be waiting)");
  p.add(2);
  CHECK(p.value() == 2);
}

TEST_CASE_TEMPLATE("a host task may wait for a thread that uses the space", Space, GRAPH_SPACES) {
  const Pair<Space> p{Space{}};
  const auto body = [&] {
    p.add(1);
    rf::host_task(p.space, "delegate", [&] { on_another_thread([&] { p.add(p.value()); }); });
  };
  body();
  rf::record(p.space, "step", body).launch();
  rf::StaticGraph{p.space}(body);
  CHECK(p.value() == 14);
}
