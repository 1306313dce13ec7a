// This file and cg.cpp are compiled apart and instantiate the same solver, which shows that it
// links.

#include <future>
#include <optional>

#include "graph_support.hpp"
#include "systems.hpp"

using rf::SolveStatus, test::download;

namespace {

template <class Space>
struct LogIterations {
  test::Scalar<Space, rf::SolveReport> report;
  test::Vector<Space, Index> log;
  REFRAIN_FUNCTION void operator()(Index) const {
    log(report().solves - 1) = report().last.iterations;
  }
};

/// A small system, and its solver.
template <class Space>
struct System {
  explicit System(const Space& where)
      : space(where),
        b(test::upload(where, test::random_vector(16))),
        x(where, "x", 16),
        a(where, rf::poisson2d(4)),
        cg(where, a) {}

  Space space;
  test::Vector<Space, double> b, x;
  rf::SparseMatrix<double, typename Space::Memory> a;
  rf::ConjugateGradient<Space, rf::SparseMatrix<double, typename Space::Memory>> cg;
};

}  // namespace

TEST_CASE_TEMPLATE("enqueue and result give the bits of solve, also from inside graphs", Space,
                   GRAPH_SPACES) {
  System<Space> s(test::each_variant<Space>());
  CHECK_ERROR(s.cg.result(), "no result yet; call enqueue");
  const rf::SolveResult expected = s.cg.solve(s.b, s.x);
  const std::vector<double> answer = download(s.space, s.x);
  const auto from_zero = [&] {
    rf::deep_copy(s.space, s.x, 0.0);
    s.cg.enqueue(s.b, s.x);
  };
  const auto check_result = [&](Index solves) {
    CHECK(s.cg.result().iterations == expected.iterations);
    CHECK(s.cg.result().relative_residual == expected.relative_residual);
    CHECK(download(s.space, s.x) == answer);
    CHECK(s.cg.report().get().solves == solves);
  };
  from_zero();
  check_result(2);
  rf::record(s.space, "step", from_zero).launch();
  check_result(3);
  rf::StaticGraph graph(s.space);
  for (int k = 0; k < 2; ++k) graph(from_zero);
  check_result(5);
  graph([&] { CHECK(s.cg.solve(s.b, s.x).iterations == 0); });
  rf::record(s.space, "step", [&] {
    rf::native(s.space, "clear", [&](const Space&) { rf::deep_copy(s.space, s.x, 0.0); });
    s.cg.enqueue(s.b, s.x);
  }).launch();
  check_result(7);
  CHECK_ERROR(rf::record(s.space, "step", [&] { s.cg.result(); }), "read it afterwards");
}

TEST_CASE_TEMPLATE("kernels read a result, and the totals keep a failure in a graph", Space,
                   GRAPH_SPACES) {
  System<Space> s(test::each_variant<Space>());
  const test::Vector<Space, Index> log(s.space, "log", 4);
  rf::record(s.space, "four solves", [&] {
    for (const Index limit : {100, 2, 1, 100}) {
      rf::deep_copy(s.space, s.x, 0.0);
      s.cg.enqueue(s.b, s.x, {.max_iterations = limit});
      rf::parallel_for(s.space, "log", 1, LogIterations<Space>{s.cg.report(), log});
    }
  }).launch();
  const rf::SolveReport report = s.cg.report().get();
  CHECK((report.first_failure.status == rf::SolveStatus::not_run) == (report.failures == 0));
  const Index full = report.last.iterations;
  CHECK(report.last.status == SolveStatus::converged);
  CHECK(download(s.space, log) == std::vector<Index>{full, 2, 1, full});
  CHECK(report.solves == 4);
  CHECK(report.iterations == 2 * full + 3);
  CHECK(report.failures == 2);
  CHECK(report.first_failure_index == 1);
  CHECK(report.first_failure.status == SolveStatus::iteration_limit);
  CHECK(report.first_failure.iterations == 2);

  s.cg.report().set({});
  s.cg.solve(s.b, s.x);
  CHECK(s.cg.report().get().solves == 1);
  CHECK(s.cg.report().get().failures == 0);
}

TEST_CASE_TEMPLATE("a recorded solve outlives its solver and b, and is a step of a loop", Space,
                   GRAPH_SPACES) {
  const Space space = test::each_variant<Space>();
  std::optional<System<Space>> s(std::in_place, space);
  const auto x = s->x;
  const auto report = s->cg.report();
  const rf::Recording solve =
      rf::record(space, "solve", [&] { s->cg.enqueue(s->b, x, {.rtol = 1e-12}); });
  s.reset();
  const auto litter = test::upload(space, std::vector(16, -1.0));
  const test::Scalar<Space, int> count(space, "count");
  rf::run(space, count,
          rf::repeat_while(test::Below{3}, solve, rf::update_step("count", test::Increment{})));
  CHECK(report.get().solves == 3);
  CHECK(report.get().last.iterations == 0);
  CHECK(test::true_residual(rf::poisson2d(4), test::random_vector(16), download(space, x)) < 1e-12);
}

TEST_CASE_TEMPLATE("threads record, refresh, allocate and solve on their own queues" *
                       doctest::test_suite("huge"),
                   Space, ALL_SPACES) {
  constexpr int rounds = 40;
  const auto work = [] {
    const Space space(typename Space::Options{});
    rf::StaticGraph graph(space);
    Index converged = 0;
    for (int round = 0; round < rounds; ++round) {
      System<Space> s(space);
      const auto step = [&] {
        rf::deep_copy(space, s.x, 0.0);
        s.cg.enqueue(s.b, s.x);
      };
      const rf::Recording recorded = rf::record(space, "step", step);
      const test::Scalar<Space, int> count(space, "count");
      rf::run(
          space, count,
          rf::repeat_while(test::Below{2}, recorded, rf::update_step("count", test::Increment{})));
      graph(step);
      converged += s.cg.report().get().solves - s.cg.report().get().failures;
    }
    return test::HasGraphs<Space> && graph.counters().direct > 0 ? -1 : converged;
  };
  std::vector<std::future<Index>> threads(3);
  for (std::future<Index>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<Index>& thread : threads) CHECK(thread.get() == 3 * rounds);
}

TEST_CASE_TEMPLATE("branches that share a solver run in order", Space, GRAPH_SPACES) {
  System<Space> s{Space{}}, other{Space{}};
  const auto both = [&](System<Space>& second) {
    return rf::record(s.space, "both", [&] {
      rf::concurrently(
          s.space, [&] { s.cg.enqueue(s.b, s.x); }, [&] { second.cg.enqueue(other.b, other.x); });
    });
  };
  const rf::Recording apart = both(other);
  CHECK(test::has_branches(apart) == !apart.plan().host_driven);
  const rf::Recording shared = both(s);
  CHECK_FALSE(test::has_branches(shared));
  shared.launch();
  CHECK(s.cg.report().get().solves == 2);
  CHECK(s.cg.report().get().failures == 0);
  CHECK(download(s.space, s.x) == download(s.space, other.x));
}

TEST_CASE_TEMPLATE("a recorded solve takes its tolerance from the device", Space, ALL_SPACES) {
  System<Space> s(test::each_variant<Space>());
  const test::Scalar<Space, double> rtol(s.space, "rtol");
  const rf::Recording solve = rf::record(s.space, "solve", [&] {
    rf::deep_copy(s.space, s.x, 0.0);
    s.cg.enqueue(s.b, s.x, rtol);
  });
  const auto solved_to = [&](double tolerance) {
    rtol.set(tolerance);
    solve.launch();
    return s.cg.result();
  };
  for (const double tolerance : {0.3, 1e-12}) {
    const rf::SolveResult got = solved_to(tolerance);
    rf::deep_copy(s.space, s.x, 0.0);
    CHECK(got.relative_residual == s.cg.solve(s.b, s.x, {.rtol = tolerance}).relative_residual);
    CHECK(got.status == SolveStatus::converged);
  }
  for (const double bad :
       {-1.0, std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
    CHECK(solved_to(bad).status == SolveStatus::invalid_tolerance);
    CHECK(download(s.space, s.x) == std::vector(16, 0.0));
  }
  CHECK_ERROR(rf::record(s.space, "build", [&] { rf::ConjugateGradient(s.space, s.a); }),
              "allocates its workspace");
}
