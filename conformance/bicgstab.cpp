#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With, test::convection;

namespace {

/// Textbook BiCGStab from x = 0, in serial.
Doubles plain_bicgstab(const rf::HostMatrix& a, const Doubles& b, Index iterations) {
  Doubles x(b.size()), r = b, p = b;
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    const Doubles v = test::product(a, p);
    const double rho = test::dot(b, r), alpha = rho / test::dot(b, v);
    for (Index i = 0; i < a.rows; ++i) r[i] -= alpha * v[i];
    const Doubles t = test::product(a, r);
    const double omega = test::dot(t, r) / test::dot(t, t);
    for (Index i = 0; i < a.rows; ++i) x[i] += alpha * p[i] + omega * r[i], r[i] -= omega * t[i];
    const double beta = test::dot(b, r) / rho * alpha / omega;
    for (Index i = 0; i < a.rows; ++i) p[i] = r[i] + beta * (p[i] - omega * v[i]);
  }
  return x;
}

}  // namespace

TEST_CASE_TEMPLATE("BiCGStab solves nonsymmetric systems with each preconditioner", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const rf::HostMatrix& a : {convection(1, 1), convection(7, 3), convection(35, 0.5)}) {
    for (const With with : test::every_preconditioner) {
      INFO(a.rows, " rows, preconditioner ", static_cast<int>(with));
      const Doubles b = test::random_vector(a.rows);
      const auto solved = test::solve(space, a, b, {.rtol = 1e-10}, {with, By::bicgstab});
      CHECK(solved.status == SolveStatus::converged);
      CHECK(test::true_residual(a, b, solved.x) <= 1e-10);
    }
  }
}

TEST_CASE_TEMPLATE("at an iteration limit, BiCGStab's x is the textbook's", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix a = convection(20, 1);
  const Doubles b = test::random_vector(a.rows);
  for (const Index limit : {0, 1, 5, 6, 7}) {
    const auto solved = test::solve(space, a, b, {.max_iterations = limit}, {.by = By::bicgstab});
    CHECK(solved.status == SolveStatus::iteration_limit);
    CHECK(solved.iterations == limit);
    CHECK(test::distance(solved.x, plain_bicgstab(a, b, limit)) <
          1e-10);  // the sums' order differs
  }
}

TEST_CASE_TEMPLATE("a half step that is exact is taken, and ends the solve", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto check = [&](const Doubles& diagonal, With with, const Doubles& x) {
    const auto solved = test::solve(space, test::diagonal_matrix(diagonal), Doubles{2, 4},
                                    {.rtol = 0}, {with, By::bicgstab});
    CHECK(solved.status == SolveStatus::converged);
    CHECK(solved.iterations == 1);
    CHECK(solved.x == x);
  };
  check({2, 2}, With::nothing, {1, 2});
  check({2, -8}, With::jacobi, {1, -0.5});
}

TEST_CASE_TEMPLATE("BiCGStab restarts from a breakdown, at any scale", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const double size : {1.0, 1e-200, 1e200}) {
    // With either sign shadow . v is 0 at once, and with a minus so is every t . s.
    for (const double sign : {1, -1}) {
      INFO(size, " ", sign);
      const rf::HostMatrix a{2, 2, {0, 1, 2}, {1, 0}, {size, sign * size}};
      const auto solved = test::solve(space, a, Doubles{1, 0}, {}, {.by = By::bicgstab});
      CHECK(solved.status == SolveStatus::converged);
      CHECK(solved.x[1] * size == doctest::Approx(1).epsilon(1e-8));
    }
  }
}

TEST_CASE_TEMPLATE("a singular system ends in breakdown, with a finite x", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Doubles& diagonal : {Doubles{0, 0}, Doubles{1, 0}}) {
    const auto solved = test::solve(space, test::diagonal_matrix(diagonal), Doubles{1, 1},
                                    {.max_iterations = 1000}, {.by = By::bicgstab});
    CHECK(solved.status == SolveStatus::breakdown);
    CHECK(rf::detail::is_finite(test::distance(solved.x, {0, 0})));
  }
  const auto tiny = test::solve(space, test::diagonal_matrix({1, 0}), Doubles{0, 1e-323}, {},
                                {.by = By::bicgstab});
  if (test::has_subnormals()) CHECK(tiny.status == SolveStatus::breakdown);

  const rf::HostMatrix floating = test::floating(rf::poisson2d(12));
  const auto astray = test::solve(space, floating, Doubles(floating.rows, 1),
                                  {.max_iterations = 100'000}, {With::jacobi, By::bicgstab});
  CHECK(astray.status == SolveStatus::breakdown);
  CHECK(astray.relative_residual <= 1);
}
