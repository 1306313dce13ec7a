// How a solve ends, which is the same for every solver.

#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With, test::every_solver, test::diagonal_matrix, test::random_vector,
    test::solve;

TEST_CASE_TEMPLATE("solvers work in float, and know float's limits", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(30);
  const auto b = random_vector<float>(a.rows);
  for (const By by : every_solver) {
    const auto solved = solve(space, a, b, {.rtol = 1e-5}, {.by = by});
    CHECK(solved.status == SolveStatus::converged);
    CHECK(test::true_residual(a, b, solved.x) <= 1e-5);
    CHECK(solve(space, a, b, {.rtol = 1e-10}, {.by = by}).status == SolveStatus::stagnated);

    const auto tiny = solve(space, diagonal_matrix({1, 2}), std::vector{1e-25F, 1e-25F},
                            {.rtol = 1e-6}, {.by = by});
    CHECK(tiny.status == SolveStatus::converged);
    CHECK(tiny.x[1] * 1e25 == doctest::Approx(0.5).epsilon(1e-5));
  }
}

TEST_CASE_TEMPLATE("the default tolerance is one that the type can meet", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix small = rf::poisson2d(4), rod = rf::tridiagonal(100);
  const auto b = random_vector<float>(small.rows);
  for (const By by : every_solver) {
    const auto easy = solve(space, small, b, {}, {.by = by});
    CHECK(easy.status == SolveStatus::converged);
    CHECK(test::true_residual(small, b, easy.x) <= 1e-5);
    CHECK(solve(space, small, b, {.rtol = 1e-8}, {.by = by}).status == SolveStatus::stagnated);

    const auto hard = solve(space, rod, std::vector(100, 0.3F), {}, {.by = by});
    CHECK(hard.status == SolveStatus::converged);
    CHECK(hard.relative_residual > 1e-5);
    CHECK(hard.relative_residual < 3.5e-4);
  }
}

TEST_CASE_TEMPLATE("b and x may be columns or rows of a matrix, in either layout", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix matrix = rf::poisson2d(5);
  const Doubles rhs = random_vector(25), guess = random_vector(25, 2);
  // -ffast-math, which flushes subnormals, may also sum in another order for another layout.
  const double rounding = test::has_subnormals() ? 0 : 1e-14;
  const rf::SparseMatrix a(space, matrix);
  const auto check = [&](auto solver, By by, const auto& b, const auto& x, const auto& other) {
    const auto elements = [&](const auto& view) {
      Doubles values(25);
      rf::deep_copy(space, rf::View<double*, rf::Host>(values.data(), 25), view);
      return values;
    };
    rf::deep_copy(space, b, test::upload(space, rhs));
    rf::deep_copy(space, other, 7.0);
    const auto look = [&](const rf::SolveProgress& now) {
      CHECK(test::true_residual(matrix, rhs, elements(x)) ==
            doctest::Approx(now.relative_residual));
      return true;
    };
    for (const rf::SolveOptions options : {rf::SolveOptions{}, {.rtol = 0, .max_iterations = 4}}) {
      const Doubles expected = solve(space, matrix, rhs, options, {.by = by}, guess).x;
      rf::deep_copy(space, x, test::upload(space, guess));
      solver.solve(b, x, options, {3, look});
      CHECK(test::distance(elements(x), expected) <= rounding);
      rf::deep_copy(space, x, test::upload(space, guess));
      rf::record(space, "solve", [&] { solver.enqueue(b, x, options); }).launch();
      CHECK(test::distance(elements(x), expected) <= rounding);
    }
    CHECK(elements(other) == Doubles(25, 7));
  };
  const rf::View<double**, typename Space::Memory> tall(space, "tall", 25, 3),
      wide(space, "wide", 3, 25);
  const auto column = [&](int k) { return rf::subview(tall, rf::whole, k); };
  const auto row = [&](int k) { return rf::subview(wide, k, rf::whole); };
  check(rf::ConjugateGradient(space, a), By::cg, column(0), column(2), column(1));
  check(rf::ConjugateGradient(space, a), By::cg, row(0), row(2), row(1));
  check(rf::BiCGStab(space, a), By::bicgstab, row(1), column(0), column(1));
  check(rf::BiCGStab(space, a), By::bicgstab, column(1), row(0), row(1));
  check(rf::MINRES(space, a), By::minres, row(1), column(0), column(1));
  check(rf::GMRES(space, a), By::gmres, column(1), row(0), row(1));

  const rf::View<double*, typename Space::Memory, rf::LayoutStride> heap(wide.data(), {25}, {0});
  CHECK_ERROR(rf::ConjugateGradient(space, a).solve(column(0), heap), "are all in one place");
}

TEST_CASE_TEMPLATE("a solve with nothing to do takes no iteration", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto check = [](const test::Solved<double>& solved, const Doubles& x) {
    CHECK(solved.status == SolveStatus::converged);
    CHECK(solved.iterations == 0);
    CHECK(solved.relative_residual == 0);
    CHECK(solved.x == x);
  };
  const rf::HostMatrix a = diagonal_matrix({1, 2});
  for (const By by : every_solver) {
    check(solve(space, a, Doubles{0, 0}, {.rtol = 0}, {.by = by}, {3, NAN}), {0, 0});
    check(solve(space, a, Doubles{3, 8}, {}, {With::jacobi, by}, {3, 4}), {3, 4});
    for (const With with : test::every_preconditioner)
      check(solve(space, rf::poisson2d(0), Doubles{}, {}, {with, by}), {});
    CHECK(solve(space, a, Doubles{3, 4}, {.rtol = 0, .atol = 5}, {.by = by}).iterations == 0);
    CHECK(solve(space, a, Doubles{3, 4}, {.rtol = 0, .atol = 4.9}, {.by = by}).iterations == 1);
  }
}

TEST_CASE_TEMPLATE("no step of a solve depends on the order of its indices", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();  // Checked tries other orders
  const rf::HostMatrix a = rf::poisson2d(7);
  const Doubles b = random_vector(a.rows);
  for (const By by : every_solver)
    for (const With with : test::every_preconditioner)
      CHECK(test::true_residual(a, b, solve(space, a, b, {}, {with, by}).x) <= 1e-8);
}

TEST_CASE_TEMPLATE("a zero residual ends a solve with no tolerance", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const By by : every_solver) {
    const auto solved = solve(space, diagonal_matrix({1, 2}), Doubles{1, 1},
                              {.rtol = 0, .max_iterations = 100}, {.by = by});
    CHECK(solved.status == SolveStatus::converged);
    CHECK(solved.iterations < 10);
    CHECK(solved.x == Doubles{1, 0.5});
  }
}

TEST_CASE_TEMPLATE("the scale of b and of the guess does not matter", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(10);
  rf::HostMatrix vast = rf::poisson2d(30);
  for (double& value : vast.values) value *= 1e305;
  for (const By by : every_solver) {
    for (const double size : {1e-170, 1e-305, 1e170, 1e307}) {
      CAPTURE(size);
      const auto solved =
          solve(space, diagonal_matrix({1, 2}), Doubles{size, size}, {}, {.by = by});
      CHECK(solved.status == SolveStatus::converged);
      CHECK(solved.x[1] / size == doctest::Approx(0.5).epsilon(1e-8));
    }
    if (test::has_subnormals())
      CHECK(solve(space, vast, Doubles(vast.rows, 1e305), {.rtol = 1e-3}, {With::jacobi, by})
                .status == SolveStatus::converged);

    const Doubles b = random_vector(a.rows);
    const auto solved = solve(space, a, b, {}, {.by = by}, Doubles(a.rows, 1e30));
    CHECK(solved.status == SolveStatus::converged);
    CHECK(test::true_residual(a, b, solved.x) <= 1e-8);
  }
}

TEST_CASE_TEMPLATE("a tolerance beyond rounding stagnates promptly", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const By by : every_solver) {
    const rf::HostMatrix a = rf::tridiagonal(by == By::gmres ? 100 : 1000);  // as it restarts
    const auto solved = solve(space, a, random_vector(a.rows),
                              {.rtol = 1e-15, .max_iterations = 10'000}, {.by = by});
    CHECK(solved.status == SolveStatus::stagnated);
    CHECK(solved.iterations <= (by == By::cg ? 4000 : 8000));  // a cycle of CG takes 1,000
    CHECK(solved.relative_residual < 1e-11);
  }
}

TEST_CASE_TEMPLATE("a NaN or an infinity stops a solve at once", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix good = diagonal_matrix({1, 2});
  for (const By by : every_solver) {
    for (const double bad : {NAN, INFINITY}) {
      for (const auto& solved :
           {solve(space, diagonal_matrix({1, bad}), Doubles{1, 1}, {}, {With::jacobi, by}),
            solve(space, good, Doubles{1, bad}, {}, {.by = by}),
            solve(space, good, Doubles{1, 1}, {}, {.by = by}, {bad, 0})}) {
        CHECK(solved.status == SolveStatus::non_finite);
        CHECK(solved.iterations == 0);
      }
    }
  }
}

TEST_CASE_TEMPLATE("nothing is left over from one solve to the next", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix matrix = rf::poisson2d(12);
  const Doubles second = random_vector(matrix.rows, 2), spoilt(matrix.values.size(), NAN);
  const rf::SparseMatrix a(space, matrix);
  const auto b = test::upload(space, random_vector(matrix.rows)),
             other_b = test::upload(space, second);
  const auto check = [&](auto solver, By by) {
    const test::Vector<Space, double> x(space, "x", matrix.rows), other_x(space, "y", matrix.rows);
    const auto spoil =
        [&](const rf::SolveProgress& progress) {  // which fills the workspace with NaN
          if (progress.iterations > 0) a.update(space, test::upload(space, spoilt));
          return true;
        };
    CHECK(solver.solve(b, x, {}, {2, spoil}).status == SolveStatus::non_finite);
    const Index sound = by == By::minres ? 3 : 2;  // whose x follows its product an iteration later
    CHECK(
        test::download(space, x) ==
        solve(space, matrix, random_vector(matrix.rows), {.max_iterations = sound}, {.by = by}).x);
    a.update(space, test::upload(space, matrix.values));
    CHECK(solver.solve(b, x, {.max_iterations = 3}).iterations == 3);
    rf::deep_copy(space, x, 0.0);
    CHECK(solver.solve(other_b, x).status == SolveStatus::converged);
    CHECK(test::download(space, x) == solve(space, matrix, second, {.rtol = 1e-6}, {.by = by}).x);
    CHECK(solver.solve(other_b, other_x, {.rtol = 1e-12}).status == SolveStatus::converged);
    CHECK(test::download(space, other_x) ==
          solve(space, matrix, second, {.rtol = 1e-12}, {.by = by}).x);
  };
  check(rf::ConjugateGradient(space, a, {.rtol = 1e-6}), By::cg);
  check(rf::BiCGStab(space, a, {.rtol = 1e-6}), By::bicgstab);
  check(rf::MINRES(space, a, {.rtol = 1e-6}), By::minres);
  check(rf::GMRES(space, a, {.rtol = 1e-6}), By::gmres);
}
