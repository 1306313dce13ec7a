#include <stdexcept>

#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With;

TEST_CASE_TEMPLATE("block Jacobi is exact on a block-diagonal matrix", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const int size : {1, 2, 3, 7, 32}) {
    CAPTURE(size);
    const Index n = 3 * size + size / 2;  // the last block is short
    const Doubles draws = test::random_vector(n * n);
    std::vector<rf::Triplet<>> triplets;
    for (Index i = 0; i < n; ++i) {
      const Index first = i / size * size, end = std::min(first + size, n);
      for (Index j = first; j < end; ++j)  // an empty diagonal needs pivoting
        if (i != j || end - first == 1) triplets.push_back({i, j, draws[i * n + j]});
    }
    const rf::SparseMatrix a(space, n, triplets);
    const auto b = test::upload(space, test::random_vector(n)), x = test::upload(space, Doubles(n));
    const rf::SolveResult result =
        rf::BiCGStab(space, a, rf::BlockJacobi(space, a, {.block_size = size})).solve(b, x);
    CHECK(result.status == SolveStatus::converged);
    CHECK(result.iterations == 1);
  }
}

TEST_CASE_TEMPLATE("Chebyshev saves most iterations, whatever the scale of the rows", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  rf::HostMatrix a = rf::poisson2d(30);
  Doubles b = test::random_vector(a.rows);
  const auto scale = [](int i) { return std::ldexp(1.0, i % 9 + 100); };
  for (int i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      a.values[k] *= scale(i) * scale(a.column_indices[k]);
  const auto solved = test::solve(space, a, b, {}, {With::chebyshev});
  CHECK(solved.status == SolveStatus::converged);
  // Three products an iteration can at best save two in three.
  CHECK(5 * solved.iterations < 2 * test::solve(space, a, b, {}, {With::jacobi}).iterations);
}

TEST_CASE_TEMPLATE("a recorded update brings new values to each preconditioner", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  rf::HostMatrix matrix = rf::poisson2d(8);
  const rf::SparseMatrix a(space, matrix);
  const Doubles rhs = test::random_vector(matrix.rows), first = matrix.values;
  for (int i = 0; i < matrix.rows; ++i)
    for (int k = matrix.offsets[i]; k < matrix.offsets[i + 1]; ++k)
      matrix.values[k] *= (1 + i % 5) * (1 + matrix.column_indices[k] % 5);
  const auto values = test::upload(space, first), b = test::upload(space, rhs);
  const test::Vector<Space, double> x(space, "x", matrix.rows);

  const auto check = [&](With with, const auto& m, const auto& update) {
    rf::ConjugateGradient cg(space, a, m);
    const rf::Recording step = rf::record(space, "step", [&] {
      a.update(space, values);
      update();
      rf::deep_copy(space, x, 0.0);
      cg.enqueue(b, x);
    });
    rf::deep_copy(space, values, test::upload(space, matrix.values));
    step.launch();
    CHECK(test::download(space, x) == test::solve(space, matrix, rhs, {}, {with}).x);
    rf::deep_copy(space, values, 0.0);
    step.launch();
    CHECK(cg.result().status == SolveStatus::non_finite);
    CHECK(test::download(space, x) == Doubles(matrix.rows));
  };
  const rf::Jacobi jacobi(space, a);
  const rf::BlockJacobi blocks(space, a);
  const rf::Chebyshev chebyshev(space, a);
  check(With::jacobi, jacobi, [&] { jacobi.update(space, a); });
  check(With::block_jacobi, blocks, [&] { blocks.update(space, a); });
  check(With::chebyshev, chebyshev, [&] { chebyshev.update(space); });
}

TEST_CASE_TEMPLATE("a preconditioner may run on the host", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  constexpr int n = 50;
  bool broken = true;
  // Elimination on `tridiagonal`, whose pivots are (i + 2) / (i + 1).
  const rf::HostOperator<> exact(n, [&](std::span<const double> r, std::span<double> z) {
    if (broken) throw std::domain_error("no factors");
    for (int i = 0; i < n; ++i) z[i] = r[i] + (i > 0 ? z[i - 1] * i / (i + 1) : 0);
    for (int i = n - 1; i >= 0; --i) z[i] = (z[i] + (i + 1 < n ? z[i + 1] : 0)) * (i + 1) / (i + 2);
  });
  rf::ConjugateGradient cg(space, rf::SparseMatrix(space, rf::tridiagonal(n)), exact);
  const auto b = test::upload(space, test::random_vector(n)), x = test::upload(space, Doubles(n));
  CHECK_THROWS_AS(cg.solve(b, x), std::domain_error);
  broken = false;
  CHECK(cg.plan().host_driven);
  const rf::SolveResult result = cg.solve(b, x);
  CHECK(result.status == SolveStatus::converged);
  CHECK(result.iterations == 1);
  CHECK_ERROR(rf::HostOperator<>(n, nullptr), "the function is empty");
}

TEST_CASE_TEMPLATE("an operator that throws at once leaves a strided guess alone", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostOperator<> broken(
      3, [](std::span<const double>, std::span<double>) { throw std::domain_error("no matrix"); });
  const rf::View<double**, typename Space::Memory, rf::LayoutRight> table(space, "table", 3, 2);
  rf::deep_copy(space, table, 5.0);
  const auto b = test::upload(space, Doubles(3, 1)), left = test::upload(space, Doubles(3));
  const auto x = rf::subview(table, rf::whole, 0);
  rf::ConjugateGradient cg(space, broken);
  CHECK_THROWS_AS(cg.solve(b, x), std::domain_error);
  rf::deep_copy(space, left, x);
  CHECK(test::download(space, left) == Doubles(3, 5));
}

TEST_CASE_TEMPLATE("a preconditioner that cannot be made says where", Space, ALL_SPACES) {
  const Space space;
  const rf::SparseMatrix a(space, test::diagonal_matrix({1, 1, 1, 1, 0})),
      other(space, rf::tridiagonal(3));
  CHECK_ERROR(rf::Jacobi(space, a), "Jacobi: the diagonal entry of row 4 ");
  CHECK_ERROR(rf::Chebyshev(space, a), "Chebyshev: the diagonal entry of row 4 ");
  CHECK_ERROR(rf::BlockJacobi(space, a, {.block_size = 3}),
              "block of rows 3 to 4 (counting from 0");
  const rf::SparseMatrix hidden(space,
                                rf::HostMatrix{2, 2, {0, 2, 4}, {0, 1, 0, 1}, {49, -49, -49, 49}});
  CHECK_ERROR(rf::BlockJacobi(space, hidden), "is singular");  // though 49 * (1 / 49) is not 1
  CHECK_ERROR(rf::BlockJacobi(space, other, {.block_size = 33}), "between 1 and 32, not 33");
  CHECK_ERROR(rf::Jacobi(space, other).update(space, a), "made for 3 rows, but this matrix has 5");
  CHECK_ERROR(rf::BlockJacobi(space, other).update(space, a), "made for 3 rows");
}
