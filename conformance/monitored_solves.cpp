#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With;

TEST_CASE_TEMPLATE("a monitor sees each slice, and changes no bit", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(9);
  const Doubles b = test::random_vector(a.rows);
  const rf::SolveOptions options{.rtol = 1e-17};  // so that it restarts
  for (const By by : test::every_solver) {
    for (const With with : {With::nothing, With::chebyshev}) {
      const auto whole = test::solve(space, a, b, options, {with, by});
      std::vector<rf::SolveProgress> seen;
      rf::Monitor<rf::SolveProgress> monitor{.every = 1};
      monitor.keep_going = [&](const rf::SolveProgress& progress) {
        seen.push_back(progress);
        monitor.every = seen.size() < 3 ? 1 : 7;
        return true;
      };
      const auto sliced = test::solve(space, a, b, options, {with, by, &monitor});
      CHECK(sliced.x == whole.x);
      CHECK(sliced.iterations == whole.iterations);
      CHECK(sliced.status == SolveStatus::stagnated);
      REQUIRE(seen.size() > 3);
      CHECK(seen[0].relative_residual == doctest::Approx(1));
      CHECK(seen[3].iterations == 9);
      const auto cut = test::solve(space, a, b, {.max_iterations = 2}, {with, by});
      CHECK(seen[2].relative_residual == doctest::Approx(cut.relative_residual));
    }
  }
}

TEST_CASE_TEMPLATE("a cancelled solve keeps its x, and gives its true residual", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(12);
  const Doubles b = test::random_vector(a.rows);
  for (const By by : test::every_solver) {
    for (const Index last : {0, 6}) {
      const rf::Monitor<rf::SolveProgress> monitor{
          3, [&](const rf::SolveProgress& progress) { return progress.iterations < last; }};
      const auto cancelled = test::solve(space, a, b, {}, {With::jacobi, by, &monitor});
      const auto cut = test::solve(space, a, b, {.max_iterations = last}, {With::jacobi, by});
      CHECK(cancelled.status == SolveStatus::cancelled);
      CHECK(cancelled.iterations == last);
      CHECK(cancelled.x == cut.x);
      CHECK(cancelled.relative_residual == cut.relative_residual);
    }
  }
}

TEST_CASE_TEMPLATE("a monitor may read x, but not solve", Space, ALL_SPACES) {
  const Space space;
  const rf::HostMatrix a = rf::poisson2d(6);
  const Doubles rhs = test::random_vector(a.rows);
  rf::ConjugateGradient cg(space, rf::SparseMatrix(space, a));
  const auto b = test::upload(space, rhs), x = test::upload(space, Doubles(a.rows));
  const auto meddle = [&](const rf::SolveProgress& progress) {
    CHECK(test::true_residual(a, rhs, test::download(space, x)) ==
          doctest::Approx(progress.relative_residual));
    return progress.iterations < 4 || cg.solve(b, x).iterations > 0;
  };
  CHECK_ERROR(cg.solve(b, x, {}, {2, meddle}), "a monitor cannot solve");
  CHECK_ERROR(cg.solve(b, x, {}, {0, meddle}), "every must be at least 1, not 0");
  CHECK(cg.solve(b, x).status == SolveStatus::converged);
  CHECK(cg.report().get().solves == 1);
}
