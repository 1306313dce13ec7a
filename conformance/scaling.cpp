// Rows of very different scales must not hide one another.

#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With, test::Known, test::held_rod;

namespace {

Known with_solution(const rf::HostMatrix& a, const Doubles& x) {
  return {a, test::product(a, x), x};
}

/// Flow through rock in SI units, with both ends held by rows of the identity.
Known rock() {
  const double k = 1e-12;
  return with_solution({5,
                        5,
                        {0, 1, 3, 6, 8, 9},
                        {0, 1, 2, 1, 2, 3, 2, 3, 4},
                        {1, 2 * k, -k, -k, 2 * k, -k, -k, 2 * k, 1}},
                       Doubles(5, 1e7));
}

/// Two springs and a constraint, whose diagonal entry is `corner`.
Known saddle(double corner) {
  return with_solution({3, 3, {0, 2, 4, 7}, {0, 2, 1, 2, 0, 1, 2}, {2, 1, 3, 1, 1, 1, corner}},
                       {0.7, -0.7, 0.3});
}

/// Up to 1e30 either way: each row for itself, a few rows alike, or half of them.
Doubles random_factors(Index rows, int style, std::mt19937& random) {
  const auto draw = [&] {
    return std::pow(10.0, std::uniform_real_distribution(-30., 30.)(random));
  };
  const double common = draw();
  Doubles factors(rows);
  for (Index i = 0; i < rows; ++i)
    factors[i] = style == 0 ? draw() : (style == 1 ? random() % 5 == 0 : 2 * i < rows) ? common : 1;
  return factors;
}

}  // namespace

TEST_CASE_TEMPLATE("a penalty, or rows in other units, leave x right or the solve failed", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Known& system : {held_rod(5, 1e30), held_rod(60, 3e100), held_rod(9, 1e12), rock()})
    for (const By by : test::every_solver)
      for (const With with : test::every_preconditioner) {
        INFO(system.a.rows, " rows, ", static_cast<int>(by), " with ", static_cast<int>(with));
        const auto solved = test::solve(space, system.a, system.b, {}, {with, by});
        if (with != With::nothing) CHECK(solved.status == SolveStatus::converged);
        CHECK((solved.status == SolveStatus::converged) == (solved.weighted_residual <= 1e-8));
        // The scaled residual may be 1e-6, and a smooth error is a few times that.
        if (solved.status == SolveStatus::converged) CHECK(system.error(solved.x) < 1e-5);
      }
}

TEST_CASE_TEMPLATE("a hidden row stays in sight at any tolerance, and from a guess", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const Known rod = held_rod(40, 1e30);
  Doubles ends(40);
  ends.front() = ends.back() = 1;
  for (const By by : test::every_solver) {
    const test::How how{With::jacobi, by};
    CHECK(rod.error(test::solve(space, rod.a, rod.b, {}, how, ends).x) < 1e-5);
    CHECK(rod.error(test::solve(space, rod.a, rod.b, {.rtol = 0.02}, how).x) < 0.2);
    CHECK(rod.error(test::solve(space, rod.a, rod.b, {.rtol = 0}, how).x) < 1e-12);
    CHECK(test::solve(space, rod.a, rod.b, {}, how, rod.x).iterations == 0);

    const auto cut = test::solve(space, rod.a, rod.b, {.max_iterations = 0}, how, ends);
    CHECK(cut.status == SolveStatus::iteration_limit);
    CHECK(cut.relative_residual < 1e-20);
    CHECK(cut.weighted_residual > 1e-3);
  }
}

TEST_CASE_TEMPLATE("the rows that a penalty hides are held to the tolerance itself", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  constexpr int side = 20;
  rf::HostMatrix plate = rf::poisson2d(side);
  std::vector<float> b(plate.rows), guess(plate.rows, 300);
  for (int i = 0; i < plate.rows; ++i)
    for (int k = plate.offsets[i]; k < plate.offsets[i + 1]; ++k)
      if (plate.column_indices[k] == i && plate.offsets[i + 1] - plate.offsets[i] < 5)
        plate.values[k] = 0x1p40, b[i] = 300 * 0x1p40F;
  guess[side * side / 2 + side / 2] = 301;  // which is 3e-4 of |b / D|
  for (const By by : test::every_solver) {
    const auto solved = test::solve(space, plate, b, {.max_iterations = 0}, {.by = by}, guess);
    CHECK(solved.status == SolveStatus::iteration_limit);
    CHECK(solved.relative_residual < 1e-10);
  }
}

TEST_CASE_TEMPLATE("a row with no diagonal to speak of takes its scale from its largest entry",
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const test::How how{.by = By::bicgstab};
  for (const double corner : {0.0, -1e-12, -1e-30}) {
    Known system = saddle(corner);
    system.b[2] = 0;
    CHECK(test::solve(space, system.a, system.b, {}, how).status == SolveStatus::converged);
    system.scale({1, 1, 1e-20}, false);
    const auto solved = test::solve(space, system.a, system.b, {}, how);
    CHECK((solved.status != SolveStatus::converged || system.error(solved.x) < 1e-5));
  }

  const rf::HostMatrix unused{2, 2, {0, 1, 1}, {0}, {1e9}};
  CHECK(test::solve(space, unused, Doubles{1e9, 0}).status == SolveStatus::converged);
  CHECK(test::solve(space, unused, Doubles{1e9, 1}).status != SolveStatus::converged);
}

TEST_CASE_TEMPLATE("small rows that cannot be solved are named as the cause", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  Known system = with_solution(rf::poisson2d(3), Doubles(9, 1));
  system.b = {0.1, 0.2, 0.3, 0.5, 0, 0.7, 1.1, 1.3, 1.7};
  system.scale({1, 1, 1, 1, 1e-13, 1, 1, 1, 1}, true);  // no double makes that row add up to 0
  const auto solved = test::solve(space, system.a, system.b, {}, {With::jacobi});
  CHECK(solved.status == SolveStatus::badly_scaled);
  CHECK(solved.relative_residual < 1e-8);
}

TEST_CASE_TEMPLATE("no scaling of a known system gives a converged x that is wrong", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const int trials = rf::detail::CheckingMemory<typename Space::Memory> ? 8 : 48;
  const rf::HostMatrix matrices[] = {rf::tridiagonal(23), rf::poisson2d(5), rf::poisson3d(3),
                                     test::star(150)};
  std::mt19937 random(7);
  for (int trial = 0; trial < trials; ++trial) {
    // With x all ones, most of b is 0, and rounding alone may put the tolerance out of reach.
    const bool ones = trial % 5 < 2;
    const rf::HostMatrix& a = matrices[trial % 4];
    const Known plain =
        with_solution(a, ones ? Doubles(a.rows, 1) : test::random_vector(a.rows, trial));
    const Doubles factors = random_factors(a.rows, trial % 3, random);
    for (const auto& [by, both_ways] : {std::pair{By::cg, true},
                                        {By::minres, true},
                                        {By::bicgstab, false},
                                        {By::bicgstab, true},
                                        {By::gmres, false},
                                        {By::gmres, true}}) {
      Known system = plain;
      system.scale(factors, both_ways);
      for (const With with : test::every_preconditioner) {
        INFO("trial ", trial, ": ", static_cast<int>(by), " with ", static_cast<int>(with));
        const auto solved =
            test::solve(space, system.a, system.b, {.max_iterations = 150}, {with, by});
        // 1e-6 of scaled residual, times a condition number of up to 230
        if (solved.status == SolveStatus::converged) CHECK(system.error(solved.x) < 3e-4);
        if (with == With::jacobi && !ones && both_ways == (by == By::cg || by == By::minres))
          CHECK(solved.status == SolveStatus::converged);
      }
    }
  }
}

TEST_CASE_TEMPLATE("rows that both scalings miss are not hidden either", Space, ALL_SPACES) {
  // After one iteration the residual is 0 in the largest row and in the smallest.
  const Space space = test::each_brisk_variant<Space>();
  Known system = with_solution(rf::tridiagonal(8), Doubles(8, 1));
  system.scale({1e20, 1, 1, 1, 1, 1, 1, 1e-20}, true);
  const auto solved = test::solve(space, system.a, system.b, {}, {With::jacobi});
  CHECK(solved.status == SolveStatus::converged);
  CHECK(system.error(solved.x) < 1e-10);
}
