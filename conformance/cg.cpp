#include "systems.hpp"

using rf::SolveStatus;
using test::diagonal_matrix;
using test::distance, test::dot;
using test::random_vector;
using test::solve;
using test::With;

namespace {

/// Textbook CG from x = 0, in serial.
Doubles plain_cg(const rf::HostMatrix& a, Doubles r, Index iterations) {
  Doubles x(r.size()), p = r;
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    const Doubles q = test::product(a, p);
    const double rho = dot(r, r), alpha = rho / dot(p, q);
    for (Index i = 0; i < a.rows; ++i) x[i] += alpha * p[i], r[i] -= alpha * q[i];
    const double beta = dot(r, r) / rho;
    for (Index i = 0; i < a.rows; ++i) p[i] = r[i] + beta * p[i];
  }
  return x;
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
  const Space space = test::each_brisk_variant<Space>();
  constexpr bool slow = rf::detail::CheckingMemory<typename Space::Memory>;
  for (const rf::HostMatrix& a :
       {rf::poisson2d(1), rf::tridiagonal(33), rf::poisson2d(40), rf::poisson3d(slow ? 8 : 27),
        band_matrix(700, 20), band_matrix(slow ? 250 : 600, 200)}) {
    for (const With with : test::every_preconditioner) {
      CAPTURE(a.rows);
      const Doubles b = random_vector(a.rows);
      const auto solved = solve(space, a, b, {.rtol = 1e-10}, {with});
      const double residual = test::true_residual(a, b, solved.x);
      CHECK(solved.status == SolveStatus::converged);
      CHECK(residual <= 1e-10);
      CHECK(std::fabs(solved.relative_residual - residual) < 1e-16);  // the check's own rounding
    }
  }
}

TEST_CASE_TEMPLATE("at an iteration limit, x is the textbook's", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix a = rf::poisson2d(20);
  const Doubles b = random_vector(a.rows);
  for (const Index limit : {0, 1, 5, 7, 8, 10, 11}) {
    const auto solved = solve(space, a, b, {.max_iterations = limit});
    CHECK(solved.status == SolveStatus::iteration_limit);
    CHECK(solved.iterations == limit);
    CHECK(distance(solved.x, plain_cg(a, b, limit)) < 1e-12);  // the sums' order differs
  }
}

TEST_CASE_TEMPLATE("what is not positive definite is named, and x stays finite", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto plain = solve(space, diagonal_matrix({1, -1}), Doubles{1, 1});
  CHECK(plain.status == SolveStatus::matrix_not_positive_definite);
  CHECK(plain.x == Doubles{0, 0});
  CHECK(plain.relative_residual == 1);

  const auto jacobi = solve(space, diagonal_matrix({1, -1}), Doubles{1, 2}, {}, {With::jacobi});
  CHECK(jacobi.status == SolveStatus::preconditioner_not_positive_definite);
  CHECK(jacobi.x == Doubles{0, 0});

  const rf::HostMatrix a = diagonal_matrix({4, 3, -1});
  const auto later = solve(space, a, Doubles{2, 2, 1});
  CHECK(later.status == SolveStatus::matrix_not_positive_definite);
  CHECK(later.iterations == 1);
  CHECK(distance(later.x, plain_cg(a, {2, 2, 1}, 1)) < 1e-15);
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
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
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
  CHECK_ERROR(rf::Jacobi(space, csr({1, 2, 3}, {0, 1}, {1, 1})), "not from 1 to 3");
  CHECK_ERROR(rf::Jacobi(space, csr({0, 1, 2, 3}, {0, 1, 2}, {1, 0, 0})), "entry of row 1 ");
  CHECK_ERROR(rf::Jacobi(space, csr({0, 1, 2}, {0, 0}, {1, 1})), "is zero or absent");
}
