// run_batch, against a serial loop for each problem.

#include "graph_support.hpp"

namespace batches {

struct Walk : rf::InBatch {
  int passes = 0;
  Index sum = 0, scanned = 0;
};

/// Every kind of step, on a row of x for each problem. Problem k takes k % 4 passes.
template <class Space>
struct Steps {
  rf::View<Index**, typename Space::Memory, rf::LayoutRight> x;
  /// The problem whose check fails.
  Index failing = -1;

  REFRAIN_FUNCTION void operator()(Index i, const Walk& w) const {
    REFRAIN_CHECK(w.problem != failing, "a bad problem");
    x(w.problem, i) += w.problem + i;
  }
  /// Reverses the row through scratch.
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const Walk& w) const {
    const Index n = x.extent(1);
    const auto copy = team.template scratch<Index>(n);
    team.for_each(n, [&, this](Index i) { copy(i) = x(w.problem, i); });
    team.barrier();
    team.for_each(n, [&, this](Index i) { x(w.problem, i) = copy(n - 1 - i); });
  }
  REFRAIN_FUNCTION void operator()(Index i, const Walk& w, Index& sum) const {
    sum += i * x(w.problem, i);
  }
  REFRAIN_FUNCTION void operator()(Index i, const Walk& w, Index& sum, bool final) const {
    const Index own = x(w.problem, i) % 3;
    if (final) x(w.problem, i) += 3 * sum;
    sum += own;
  }
};

struct Control {
  REFRAIN_FUNCTION bool operator()(const Walk& w) const { return w.passes < w.problem % 4; }
  REFRAIN_FUNCTION void operator()(Walk& w, Index sum) const { w.sum += sum, ++w.passes; }
};
struct NoteScan {
  REFRAIN_FUNCTION void operator()(Walk& w, Index total) const { w.scanned += total; }
};

template <class Space>
auto program(const Steps<Space>& steps) {
  const Index n = steps.x.extent(1);
  return rf::repeat_while(Control{}, rf::for_step("add", n, steps),
                          rf::for_step("reverse", rf::Teams(1, 64).with_scratch<Index>(n), steps),
                          rf::scan_step("scan", n, rf::Sum<Index>{}, steps, NoteScan{}),
                          rf::reduce_step("sum", n, rf::Sum<Index>{}, steps, Control{}));
}

inline Walk alone(Index problem, Index n) {
  Walk w{{problem}};
  for (std::vector<Index> x(n); w.passes < problem % 4; ++w.passes) {
    for (Index i = 0; i < n; ++i) x[i] += problem + i;
    std::ranges::reverse(x);
    Index running = 0;
    for (Index i = 0; i < n; ++i) {
      x[i] += 3 * std::exchange(running, running + x[i] % 3);
      w.sum += i * x[i];
    }
    w.scanned += running;
  }
  return w;
}

template <class Space>
struct Batch {
  Space space;
  test::Vector<Space, Walk> states;
  Steps<Space> steps;

  Batch(const Space& where, Index count, Index n)
      : space(where), states(where, "walks", count), steps{{where, "x", count, n}} {}

  Index wrong() const {
    const std::vector<Walk> found = test::download(space, states);
    Index count = 0;
    for (Index k = 0; k < states.size(); ++k) {
      const Walk expected = alone(k, steps.x.extent(1));
      count += found[k].problem != k || found[k].passes != expected.passes ||
               found[k].sum != expected.sum || found[k].scanned != expected.scanned;
    }
    return count;
  }
};

struct Short {
  REFRAIN_FUNCTION bool operator()(const Walk& w) const { return w.passes < w.problem % 4; }
  REFRAIN_FUNCTION void operator()(Walk& w) const { ++w.passes; }
};

template <class Space>
struct ReadStates {
  test::Vector<Space, Walk> states;
  REFRAIN_FUNCTION void operator()(Walk& w) const { w.sum = states(0).sum; }
};

struct Tally {
  template <class Bins>
  REFRAIN_FUNCTION void operator()(Index i, const Walk& w, const Bins& bins) const {
    bins(w.problem) += i;
  }
};

}  // namespace batches

TEST_CASE_TEMPLATE("each problem of a batch runs to its own end", Space, ALL_SPACES) {
  const Space space;
  // The last are so few and so wide that they run one after another.
  for (const auto& [count, n] :
       {std::pair<Index, Index>{0, 5}, {1, 0}, {4, 1}, {150, 33}, {7, 700}, {2, 5000}}) {
    CAPTURE(count);
    const batches::Batch<Space> batch(space, count, n);
    rf::run_batch(space, batch.states, batches::program(batch.steps));
    CHECK(batch.wrong() == 0);
  }
}

TEST_CASE_TEMPLATE("a batch can be recorded, and can change its size in a StaticGraph", Space,
                   ALL_SPACES) {
  const Space space;
  const batches::Batch<Space> batch(space, 9, 40);
  const rf::Recording recording = rf::record(
      space, "batch", [&] { rf::run_batch(space, batch.states, batches::program(batch.steps)); });
  CHECK(test::download(space, batch.states)[3].passes == 0);
  recording.launch();
  CHECK(batch.wrong() == 0);

  rf::StaticGraph graph(space, "batches");
  for (const Index count : {5, 12, 3}) {
    const batches::Batch<Space> next(space, count, 40);
    graph([&] { rf::run_batch(space, next.states, batches::program(next.steps)); });
    CHECK(next.wrong() == 0);
  }
}

TEST_CASE_TEMPLATE("a batch that holds a recording runs one problem after another", Space,
                   ALL_SPACES) {
  const test::Pair<Space> pair{Space{}};
  const test::Vector<Space, batches::Walk> states(pair.space, "walks", 8);
  const auto program =
      rf::repeat_while(batches::Short{}, rf::update_step("count", batches::Short{}),
                       rf::record(pair.space, "add", [&] { pair.add(1); }));
  CHECK(rf::plan(pair.space, states, program)
            .reason.starts_with("one problem after another, as one of its steps is a recording"));
  rf::run_batch(pair.space, states, program);
  CHECK(pair.value() == 2 * (0 + 1 + 2 + 3));
}

TEST_CASE_TEMPLATE("problems that scatter to their own bins lose nothing", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Vector<Space, batches::Walk> states(space, "walks", 40);
  const test::Vector<Space, Index> bins(space, "bins", 40);
  rf::run_batch(space, states, rf::scatter_step(space, "tally", 100, batches::Tally{}, bins));
  CHECK(test::download(space, bins) == std::vector<Index>(40, 4950));
}

TEST_CASE_TEMPLATE("a batch refuses a program that has captured its States", Space, ALL_SPACES) {
  const Space space;
  const test::Vector<Space, batches::Walk> states(space, "walks", 8);
  CHECK_ERROR(
      rf::run_batch(space, states, rf::update_step("read", batches::ReadStates<Space>{states})),
      "the program has captured its States");
}

TEST_CASE_TEMPLATE("a failed check in one problem is thrown, and the space goes on", Space,
                   ALL_SPACES) {
  if (test::checks_are_fatal) return;
  const Space space;
  batches::Batch<Space> failing(space, 20, 100);
  failing.steps.failing = 13;
  CHECK_ERROR(
      (rf::run_batch(space, failing.states, batches::program(failing.steps)), space.fence()),
      "a bad problem");
  const batches::Batch<Space> batch(space, 20, 100);
  rf::run_batch(space, batch.states, batches::program(batch.steps));
  CHECK(batch.wrong() == 0);
}

TEST_CASE_TEMPLATE("a batch may have a million problems" * doctest::test_suite("huge"), Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const batches::Batch<Space> batch(space, 1'000'003, 2);
  const auto program = batches::program(batch.steps);
  if (rf::plan(space, batch.states, program).lowering != "batch") return;
  rf::run_batch(space, batch.states, program);
  CHECK(batch.wrong() == 0);
}
