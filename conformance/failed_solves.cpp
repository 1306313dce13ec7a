// What a solve that fails leaves in x.

#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With;

namespace {

/// The least residual that the recurrence had, and how the solve ended.
template <class Space>
std::pair<double, test::Solved<double>> watched(const Space& space, const rf::HostMatrix& a,
                                                const Doubles& b, const rf::SolveOptions& options,
                                                test::How how) {
  double least = 1;
  const rf::Monitor<rf::SolveProgress> monitor{1, [&](const rf::SolveProgress& now) {
                                                 least = std::min(least, now.relative_residual);
                                                 return true;
                                               }};
  const auto unwatched = test::solve(space, a, b, options, how);
  how.monitor = &monitor;
  CHECK(test::solve(space, a, b, options, how).x == unwatched.x);
  return {least, unwatched};
}

}  // namespace

TEST_CASE_TEMPLATE("a free rod whose load is rounded gets its x to as many digits", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix rod = test::floating(rf::tridiagonal(4));
  const Doubles load{0.333333, 0.333333, 0.333333, -1};
  for (const By by : test::every_solver)
    for (const With with : {With::nothing, With::jacobi}) {
      const auto solved = test::solve(space, rod, load, {}, {with, by});
      CHECK(solved.status != SolveStatus::converged);
      CHECK(solved.relative_residual < 1e-6);
      CHECK(std::fabs(solved.x[0]) < 1e10);  // a constant may be added, short of costing digits
      CHECK(solved.x[0] - solved.x[3] == doctest::Approx(2).epsilon(1e-5));
    }
}

TEST_CASE_TEMPLATE("a solve that goes astray returns to the best x that it saw", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix a = test::floating(rf::poisson2d(10));
  Doubles b = test::product(a, test::random_vector(a.rows));
  b[0] += 1e-4;
  for (const By by : test::every_solver) {
    const auto solved = watched(space, a, b, {}, {With::jacobi, by}).second;
    CHECK(solved.status != SolveStatus::converged);
    CHECK(solved.relative_residual < 1e-5);
    CHECK(test::true_residual(a, b, solved.x) < 1e-5);
  }

  rf::HostMatrix indefinite = rf::poisson2d(10);
  for (double& value : indefinite.values) value = value > 0 ? 2.7 : value;
  for (const Index limit : {3, 17, 40}) {
    const auto [least, solved] =
        watched(space, indefinite, b, {.max_iterations = limit}, {.by = By::bicgstab});
    CHECK(solved.status == SolveStatus::iteration_limit);
    CHECK(solved.relative_residual <= 1.001 * least);
  }
}

TEST_CASE_TEMPLATE("a vast x does not win by the rounding of a singular matrix", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (int trial = 0; trial < 6; ++trial) {
    const Doubles drawn = test::random_vector(2, trial);
    const double u = 3 + drawn[0], v = 3 + drawn[1];  // springs, whose sum is rounded
    const rf::HostMatrix a{
        3, 3, {0, 2, 5, 7}, {0, 1, 0, 1, 2, 1, 2}, {u, -u, -u, u + v, -v, -v, v}};
    const Doubles b{1, 2, 4};
    const auto least = test::solve(space, a, b, {}, {.by = By::minres});
    CHECK(least.relative_residual == doctest::Approx(7 / std::sqrt(3 * 21)));  // b's mean is left
    for (const By by : test::every_solver) {
      const auto after = test::solve(space, a, b, {}, {With::jacobi, by}, least.x);
      CHECK_MESSAGE(std::fabs(after.x[0]) < 1e8, "trial ", trial, " by ", static_cast<int>(by));
    }
  }
}

TEST_CASE_TEMPLATE("an unknown that no equation has is never left as a NaN", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix a{3, 3, {0, 0, 2, 4}, {1, 2, 1, 2}, {2.5, -1, -1, 2.5}};
  for (const By by : test::every_solver) {
    INFO("by ", static_cast<int>(by));
    const auto solved = test::solve(space, a, Doubles(3, 1), {}, {.by = by});
    CHECK(std::fabs(solved.x[0]) < 1e16);
    CHECK(solved.relative_residual <= 1);
    CHECK(test::solve(space, a, Doubles{0, 1, 1}, {}, {.by = by}, {NAN, 0, 0}).status ==
          SolveStatus::non_finite);
  }
}

TEST_CASE_TEMPLATE("no failure leaves an x worse than its guess", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const int trials = rf::detail::CheckingMemory<typename Space::Memory> ? 8 : 40;
  for (int trial = 0; trial < trials; ++trial) {
    rf::HostMatrix a = trial % 2 == 0 ? rf::poisson2d(5) : test::floating(rf::poisson2d(5));
    if (trial % 4 == 0) a.values = test::random_vector(std::ssize(a.values), trial);
    const Doubles b = test::random_vector(a.rows, trial + 100);
    for (const By by : test::every_solver) {
      INFO("trial ", trial, " by ", static_cast<int>(by));
      const test::How how{.by = by};
      Doubles guess = trial % 3 == 0 ? Doubles(a.rows) : test::random_vector(a.rows, trial);
      for (int again = 0; again < 2; ++again) {  // the second guess may be as good as can be
        const auto before = test::solve(space, a, b, {.max_iterations = 0}, how, guess);
        const auto after = test::solve(space, a, b, {.rtol = 0}, how, guess);
        if (by != By::cg || after.status != SolveStatus::iteration_limit)
          CHECK(after.relative_residual <= before.relative_residual);
        guess = after.x;
      }
    }
  }
}

TEST_CASE_TEMPLATE("CG keeps its last x though the residual has risen, unless it has diverged",
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const Doubles ones(100, 1);
  const auto risen = test::solve(space, rf::tridiagonal(100), ones, {.max_iterations = 1});
  CHECK(risen.relative_residual == doctest::Approx(7));
  CHECK(risen.x == Doubles(100, 50));

  const rf::HostMatrix turning{2, 2, {0, 2, 4}, {0, 1, 0, 1}, {1, 5, -5, 1}};
  const auto astray = test::solve(space, turning, Doubles{1, 2}, {.max_iterations = 4});
  CHECK(astray.status == SolveStatus::iteration_limit);
  CHECK(astray.relative_residual <= 1);
}
