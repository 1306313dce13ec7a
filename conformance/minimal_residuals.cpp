// MINRES and GMRES.

#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With;

namespace {

/// The least residual over the first `count` Krylov vectors of b, by modified Gram-Schmidt.
double least_residual(const rf::HostMatrix& a, const Doubles& b, Index count) {
  const auto remove = [](Doubles& from, const Doubles& unit) {
    const double share = test::dot(from, unit);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] -= share * unit[i];
  };
  std::vector<Doubles> images;
  Doubles r = b;
  while (std::ssize(images) < count) {
    Doubles next = test::product(a, images.empty() ? b : images.back());
    for (const Doubles& image : images) remove(next, image);
    const double length = std::sqrt(test::dot(next, next));
    for (double& entry : next) entry /= length;
    remove(r, images.emplace_back(next));
  }
  return std::sqrt(test::dot(r, r) / test::dot(b, b));
}

rf::HostMatrix indefinite(Index side) {
  rf::HostMatrix a = rf::poisson2d(side);
  for (double& value : a.values) value = value > 0 ? 3.3 : value;
  return a;
}

}  // namespace

TEST_CASE_TEMPLATE("at an iteration limit, MINRES and GMRES have the least residual there is",
                   Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const Doubles b = test::random_vector(144);
  for (const auto& [by, a] : {std::pair{By::minres, indefinite(12)},
                              {By::gmres, indefinite(12)},
                              {By::gmres, test::convection(12, 1)}})
    for (const Index limit : {1, 2, 8, 9, 17}) {
      const auto solved = test::solve(space, a, b, {.max_iterations = limit}, {.by = by});
      CHECK(solved.status == SolveStatus::iteration_limit);
      CHECK(solved.iterations == limit);
      CHECK(test::true_residual(a, b, solved.x) ==
            doctest::Approx(least_residual(a, b, limit)).epsilon(1e-8));
    }
}

TEST_CASE_TEMPLATE("MINRES and GMRES converge with each preconditioner", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const auto check = [&](By by, With with, const rf::HostMatrix& a) {
    INFO(a.rows, " rows, ", static_cast<int>(by), " with ", static_cast<int>(with));
    const Doubles b = test::random_vector(a.rows);
    const auto solved = test::solve(space, a, b, {.rtol = 1e-10}, {with, by});
    CHECK(solved.status == SolveStatus::converged);
    CHECK(test::true_residual(a, b, solved.x) <= 1e-10);
  };
  for (const With with : test::every_preconditioner) {
    for (const rf::HostMatrix& a : {rf::poisson2d(1), rf::poisson2d(35), test::star(1100)})
      check(By::minres, with, a);
    for (const Index side : {1, 7, 35}) check(By::gmres, with, test::convection(side, 0.5));
  }
  check(By::minres, With::nothing, indefinite(20));
  check(By::minres, With::jacobi, indefinite(20));
  check(By::gmres, With::nothing, {2, 2, {0, 1, 2}, {1, 0}, {1, -1}});
}

TEST_CASE_TEMPLATE("MINRES gives a least-squares x where there is no solution", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Index side : {2, 5, 30})
    for (const double excess : {1.0, 1e-5}) {
      INFO(side, " ", excess);
      const rf::HostMatrix a = test::floating(rf::poisson2d(side));
      const Doubles consistent = test::product(a, test::random_vector(a.rows));
      Doubles b = consistent;
      for (double& entry : b) entry += excess;
      const auto solved = test::solve(space, a, b, {}, {.by = By::minres});
      CHECK(solved.status == SolveStatus::least_squares);
      // What is left in the range is under 1e-7 of the excess's norm, times the condition number.
      CHECK(test::distance(test::product(a, solved.x), consistent) < 1e-3 * excess);
      CHECK(std::fabs(solved.x[0]) < 1e4);
      CHECK(test::solve(space, a, consistent, {}, {.by = By::minres}).status ==
            SolveStatus::converged);
    }

  const rf::HostMatrix mixed = test::diagonal_matrix({1, -1});
  CHECK(test::solve(space, mixed, Doubles{1, 2}, {}, {With::jacobi, By::minres}).status ==
        SolveStatus::preconditioner_not_positive_definite);
  const auto steep =
      test::solve(space, test::diagonal_matrix({1, 1e-12}), Doubles{1, 1}, {}, {.by = By::minres});
  CHECK(steep.status == SolveStatus::converged);
  // Its condition is 4e8, and r . A r is always 0.
  const rf::HostMatrix paired{
      4, 4, {0, 2, 4, 6, 8}, {2, 3, 2, 3, 0, 1, 0, 1}, {1, 1, 1, 1 + 1e-8, 1, 1, 1, 1 + 1e-8}};
  CHECK(
      test::solve(space, paired, Doubles{1, 0, 0, 0}, {.rtol = 1e-6}, {.by = By::minres}).status ==
      SolveStatus::converged);
}

TEST_CASE_TEMPLATE("GMRES goes on while restarts gain little, and stops when they gain nothing",
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix rod = rf::tridiagonal(300);
  CHECK(test::solve(space, rod, Doubles(300, 1), {.rtol = 0.5}, {.by = By::gmres}).status ==
        SolveStatus::converged);

  rf::HostMatrix shift = test::diagonal_matrix(Doubles(40, 1));  // no 30 iterations help at all
  std::ranges::rotate(shift.column_indices, shift.column_indices.begin() + 1);
  Doubles b(40);
  b[0] = 1;
  const auto stuck = test::solve(space, shift, b, {}, {.by = By::gmres});
  CHECK(stuck.status == SolveStatus::stagnated);
  CHECK(stuck.iterations == 120);
}

TEST_CASE_TEMPLATE("GMRES takes a preconditioner that changes, and any restart length", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix matrix = test::convection(3, 1);
  int calls = 0;
  const rf::HostOperator<> fickle(9, [&](std::span<const double> in, std::span<double> out) {
    for (int i = 0; i < 9; ++i) out[i] = in[i] * (1 + (i + calls) % 3 * 0.1);
    ++calls;
  });
  const Doubles rhs = test::random_vector(9);
  const auto x = test::upload(space, Doubles(9));
  rf::GMRES gmres(space, rf::to_csr_view(space, matrix), fickle, rf::Restart<9>{});
  CHECK(gmres.solve(test::upload(space, rhs), x).iterations <= 9);
  CHECK(test::true_residual(matrix, rhs, test::download(space, x)) <= 1e-8);
}
