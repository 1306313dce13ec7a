#include <numeric>

#include "systems.hpp"

using rf::SolveStatus;
using test::diagonal_matrix;
using test::random_vector;
using test::solve;
using test::With;
using Doubles = std::vector<double>;

namespace {

/// Textbook CG from x = 0, in serial.
Doubles plain_cg(const rf::HostMatrix& a, Doubles r, Index iterations) {
  const auto dot = [](const Doubles& u, const Doubles& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  Doubles x(r.size()), p = r;
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    Doubles q(r.size());
    for (Index i = 0; i < a.rows; ++i)
      for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
        q[i] += a.values[k] * p[a.column_indices[k]];
    const double rho = dot(r, r), alpha = rho / dot(p, q);
    for (Index i = 0; i < a.rows; ++i) x[i] += alpha * p[i], r[i] -= alpha * q[i];
    const double beta = dot(r, r) / rho;
    for (Index i = 0; i < a.rows; ++i) p[i] = r[i] + beta * p[i];
  }
  return x;
}

double distance(const Doubles& u, const Doubles& v) {
  double squares = 0;
  for (std::size_t i = 0; i < u.size(); ++i) squares += (u[i] - v[i]) * (u[i] - v[i]);
  return std::sqrt(squares);
}

/// A diagonally dominant band, whose rows are long enough to be shared among lanes.
rf::HostMatrix band_matrix(int rows, int reach) {
  rf::HostMatrix a{.rows = rows, .columns = rows};
  for (int i = 0; i < rows; ++i) {
    for (int j = std::max(i - reach, 0); j <= std::min(i + reach, rows - 1); ++j) {
      a.column_indices.push_back(j);
      a.values.push_back(i == j ? 2 * reach + 1 + i % 50 : -1);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

}  // namespace

TEST_CASE_TEMPLATE("CG converges, and reports the true residual", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const rf::HostMatrix& a : {rf::poisson2d(1), rf::tridiagonal(33), rf::poisson2d(40),
                                  rf::poisson3d(27), band_matrix(700, 20), band_matrix(600, 200)}) {
    for (const With with : {With::nothing, With::jacobi}) {
      CAPTURE(a.rows);
      const Doubles b = random_vector(a.rows);
      const auto solved = solve(space, a, b, {.rtol = 1e-10}, with);
      const double residual = test::true_residual(a, b, solved.x);
      CHECK(solved.status == SolveStatus::converged);
      CHECK(residual <= 1e-10);
      CHECK(std::fabs(solved.relative_residual - residual) < 1e-16);  // the check's own rounding
    }
  }
}

TEST_CASE_TEMPLATE("CG works in float, and knows float's limits", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(40);
  const auto b = random_vector<float>(a.rows);
  for (const With with : {With::nothing, With::jacobi}) {
    const auto solved = solve(space, a, b, {.rtol = 1e-5}, with);
    CHECK(solved.status == SolveStatus::converged);
    CHECK(test::true_residual(a, b, solved.x) <= 1e-5);
  }
  CHECK(solve(space, a, b, {.rtol = 1e-10}).status == SolveStatus::stagnated);

  const auto tiny =
      solve(space, diagonal_matrix({1, 2}), std::vector{1e-25F, 1e-25F}, {.rtol = 1e-6});
  CHECK(tiny.status == SolveStatus::converged);
  CHECK(tiny.x[1] * 1e25 == doctest::Approx(0.5).epsilon(1e-5));
}

TEST_CASE_TEMPLATE("at an iteration limit, x is the textbook's", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(20);
  const Doubles b = random_vector(a.rows);
  for (const Index limit : {0, 1, 5, 10, 11}) {
    const auto solved = solve(space, a, b, {.max_iterations = limit});
    CHECK(solved.status == SolveStatus::iteration_limit);
    CHECK(solved.iterations == limit);
    CHECK(distance(solved.x, plain_cg(a, b, limit)) < 1e-12);  // the sums' order differs
  }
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
  check(solve(space, a, Doubles{0, 0}, {.rtol = 0}, With::nothing, {3, NAN}), {0, 0});
  check(solve(space, a, Doubles{3, 8}, {}, With::jacobi, {3, 4}), {3, 4});
  check(solve(space, rf::poisson2d(0), Doubles{}, {}, With::jacobi), {});
  CHECK(solve(space, a, Doubles{3, 4}, {.rtol = 0, .atol = 5}).iterations == 0);
  CHECK(solve(space, a, Doubles{3, 4}, {.rtol = 0, .atol = 4.9}).iterations == 1);
}

TEST_CASE_TEMPLATE("a zero residual ends a solve with no tolerance", Space, ALL_SPACES) {
  const auto solved = solve(test::each_variant<Space>(), diagonal_matrix({1, 2}), Doubles{1, 1},
                            {.rtol = 0, .max_iterations = 100});
  CHECK(solved.status == SolveStatus::converged);
  CHECK(solved.iterations < 10);
  CHECK(solved.x == Doubles{1, 0.5});
}

TEST_CASE_TEMPLATE("the scale of b and of the guess does not matter", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const double size : {1e-170, 1e-305, 1e170, 1e307}) {
    CAPTURE(size);
    const auto solved = solve(space, diagonal_matrix({1, 2}), Doubles{size, size});
    CHECK(solved.status == SolveStatus::converged);
    CHECK(solved.x[1] / size == doctest::Approx(0.5).epsilon(1e-8));
  }
  rf::HostMatrix vast = rf::poisson2d(30);
  for (double& value : vast.values) value *= 1e305;
  CHECK(solve(space, vast, Doubles(vast.rows, 1e305), {.rtol = 1e-3}, With::jacobi).status ==
        SolveStatus::converged);

  const rf::HostMatrix a = rf::poisson2d(10);
  const Doubles b = random_vector(a.rows);
  const auto solved = solve(space, a, b, {}, With::nothing, Doubles(a.rows, 1e30));
  CHECK(solved.status == SolveStatus::converged);
  CHECK(test::true_residual(a, b, solved.x) <= 1e-8);
}

TEST_CASE_TEMPLATE("a tolerance beyond rounding stagnates promptly", Space, ALL_SPACES) {
  const rf::HostMatrix a = rf::tridiagonal(1000);
  const auto solved = solve(test::each_variant<Space>(), a, random_vector(a.rows), {.rtol = 1e-15});
  CHECK(solved.status == SolveStatus::stagnated);
  CHECK(solved.iterations <= 4000);  // of the 10,000 allowed; one run takes 1,000
  CHECK(solved.relative_residual < 1e-11);
}

TEST_CASE_TEMPLATE("what is not positive definite is named, and x stays finite", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto plain = solve(space, diagonal_matrix({1, -1}), Doubles{1, 1});
  CHECK(plain.status == SolveStatus::matrix_not_positive_definite);
  CHECK(plain.x == Doubles{0, 0});
  CHECK(plain.relative_residual == 1);

  const auto jacobi = solve(space, diagonal_matrix({1, -1}), Doubles{1, 2}, {}, With::jacobi);
  CHECK(jacobi.status == SolveStatus::preconditioner_not_positive_definite);
  CHECK(jacobi.x == Doubles{0, 0});

  const rf::HostMatrix a = diagonal_matrix({4, 3, -1});
  const auto later = solve(space, a, Doubles{2, 2, 1});
  CHECK(later.status == SolveStatus::matrix_not_positive_definite);
  CHECK(later.iterations == 1);
  CHECK(distance(later.x, plain_cg(a, {2, 2, 1}, 1)) < 1e-15);
}

TEST_CASE_TEMPLATE("a NaN or an infinity stops a solve at once", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix good = diagonal_matrix({1, 2});
  for (const double bad : {NAN, INFINITY}) {
    for (const auto& solved :
         {solve(space, diagonal_matrix({1, bad}), Doubles{1, 1}, {}, With::jacobi),
          solve(space, good, Doubles{1, bad}),
          solve(space, good, Doubles{1, 1}, {}, With::nothing, {bad, 0})}) {
      CHECK(solved.status == SolveStatus::non_finite);
      CHECK(solved.iterations == 0);
    }
  }
}

TEST_CASE_TEMPLATE("nothing is left over from one solve to the next", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix matrix = rf::poisson2d(12);
  const Doubles first = random_vector(matrix.rows, 1), second = random_vector(matrix.rows, 2);
  rf::ConjugateGradient cg(space, rf::to_csr_view(space, matrix), {.rtol = 1e-6});
  const auto b = test::upload(space, first), other_b = test::upload(space, second);
  const test::Vector<Space, double> x(space, "x", matrix.rows), other_x(space, "y", matrix.rows);

  rf::deep_copy(space, x, NAN);
  CHECK(cg.solve(b, x).status == SolveStatus::non_finite);
  rf::deep_copy(space, x, 0.0);
  CHECK(cg.solve(b, x, {.max_iterations = 3}).iterations == 3);
  rf::deep_copy(space, x, 0.0);
  CHECK(cg.solve(other_b, x).status == SolveStatus::converged);
  CHECK(test::download(space, x) == solve(space, matrix, second, {.rtol = 1e-6}).x);
  CHECK(cg.solve(other_b, other_x, {.rtol = 1e-12}).status == SolveStatus::converged);
  CHECK(test::download(space, other_x) == solve(space, matrix, second, {.rtol = 1e-12}).x);
}

TEST_CASE_TEMPLATE("a CsrView sees changes to the arrays that it borrows", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  // The first row lists its diagonal twice.
  const auto offsets = test::upload(space, std::vector{0, 2, 3});
  const auto columns = test::upload(space, std::vector{0, 0, 1});
  const auto values = test::upload(space, Doubles{1, 1, 1});
  const rf::CsrView a(offsets, columns, test::Vector<Space, double>(values.data(), 3));
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
  const auto b = test::upload(space, Doubles{8, 8});
  const test::Vector<Space, double> x(space, "x", 2);
  CHECK(cg.solve(b, x).iterations == 1);
  CHECK(test::download(space, x) == Doubles{4, 8});
  rf::deep_copy(space, values, 4.0);
  cg.solve(b, x);
  CHECK(test::download(space, x) == Doubles{1, 2});
}

TEST_CASE_TEMPLATE("bad input to a solver is refused with its cause", Space, ALL_SPACES) {
  using Ints = std::vector<int>;
  const Space space;
  const auto a = rf::to_csr_view(space, rf::tridiagonal(3));
  const test::Vector<Space, double> b(space, "b", 3), x(space, "x", 3), shorter(space, "short", 2);
  rf::ConjugateGradient cg(space, a);
  CHECK_ERROR(cg.solve(shorter, x), R"(the matrix has 3 rows but "short" holds 2 elements)");
  CHECK_ERROR(cg.solve(x, x), "share memory");
  CHECK_ERROR(cg.solve(b, x, {.rtol = -1}), "rtol must be finite and at least 0, not -1");
  CHECK_ERROR(cg.solve(b, x, {.atol = NAN}), "atol must be finite and at least 0, not nan");
  CHECK_ERROR(cg.solve(b, x, {.max_iterations = -2}), "max_iterations must be at least 0, not -2");
  CHECK_ERROR(rf::record(space, "step", [&] { cg.solve(b, x); }), "call enqueue");
  const rf::Jacobi small(space, rf::to_csr_view(space, rf::tridiagonal(2)));
  CHECK_ERROR(rf::ConjugateGradient(space, a, small), "the preconditioner has 2");
  CHECK_ERROR(rf::to_csr_view(space, {.rows = 0, .columns = 4}), "must be square, not 0 x 4");

  const auto csr = [&](const Ints& offsets, const Ints& columns, const Doubles& values) {
    return rf::CsrView(test::upload(space, offsets), test::upload(space, columns),
                       test::upload(space, values));
  };
  CHECK_ERROR(csr({}, {}, {}), "rows + 1");
  CHECK_ERROR(csr({0, 1}, {0}, {1, 1}), "1 columns but 2 values");
  CHECK_ERROR(rf::ConjugateGradient(space, csr({0, 1, 2}, {0, 2}, {1, 1})), "row 1 (counting");
  CHECK_ERROR(rf::Jacobi(space, csr({1, 2, 3}, {0, 1}, {1, 1})), "row 0 (counting");
  CHECK_ERROR(rf::Jacobi(space, csr({0, 1, 2, 3}, {0, 1, 2}, {1, 0, 0})), "entry of row 1 ");
  CHECK_ERROR(rf::Jacobi(space, csr({0, 1, 2}, {0, 0}, {1, 1})), "is zero or absent");
}
