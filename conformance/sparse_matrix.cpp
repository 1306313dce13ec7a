#include <map>

#include "systems.hpp"

namespace {

/// Symmetric and diagonally dominant, with small whole values, so that products are exact. Row i is
/// linked to `links(i)` others at most `reach` away.
template <class Links>
rf::HostMatrix linked_matrix(int rows, int reach, const Links& links) {
  std::vector<std::map<int, double>> entries(rows);
  std::mt19937 random(1);
  for (int i = 0; i < rows; ++i) {
    entries[i][i] += 1;
    for (int link = 0; link < links(i); ++link) {
      const int j = std::min(i + 1 + static_cast<int>(random() % reach), rows - 1);
      entries[i][j] -= 1, entries[j][i] -= 1, entries[i][i] += 1, entries[j][j] += 1;
    }
  }
  rf::HostMatrix a{.rows = rows, .columns = rows};
  for (const auto& row : entries) {
    for (const auto& [column, value] : row)
      a.column_indices.push_back(column), a.values.push_back(value);
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

/// Between them they take each kind of storage, on each kind of space.
std::vector<rf::HostMatrix> matrices_of_every_shape() {
  return {rf::poisson2d(0),
          rf::poisson2d(1),
          rf::poisson2d(33),
          linked_matrix(37, 30, [](int) { return 40; }),
          linked_matrix(300, 200, [](int i) { return i / 3; }),
          linked_matrix(1500, 20, [](int i) { return i % 32 == 0 ? 15 : 0; }),
          linked_matrix(2000, 2000, [](int i) { return i % 700 == 5 ? 900 : 1; }),
          linked_matrix(40'001, 40'000, [](int i) {
            return i == 1 ? 40'000 : i % 50 == 0 ? 1 : 0;
          })};
}

/// Three ways to the same row, and its diagonal.
template <class Space, class T>
struct ReadRows {
  rf::SparseMatrix<T, typename Space::Memory> a;
  test::Vector<Space, T> v, by_team, alone, diagonal;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team) const {
    const Index i = team.index();
    const T row = a.times(team, i, v);
    if (team.lane() > 0) return;
    by_team(i) = row;
    alone(i) = a.times(i, v);
    diagonal(i) = a.diagonal(i);
  }
};

template <class Space, class A>
void check_rows(const Space& space, const A& a, const rf::HostMatrix& expected) {
  const Index n = expected.rows;
  Doubles v(n), diagonal(n);
  for (int i = 0; i < n; ++i) {
    v[i] = i % 17 - 8;
    for (int k = expected.offsets[i]; k < expected.offsets[i + 1]; ++k)
      if (expected.column_indices[k] == i) diagonal[i] += expected.values[k];
  }
  const ReadRows<Space, double> rows{a,
                                     test::upload(space, v),
                                     {space, "by team", n},
                                     {space, "alone", n},
                                     {space, "diagonal", n}};
  rf::parallel_for(space, "rows", rf::Teams(n, a.lanes()), rows);
  CHECK(test::download(space, rows.by_team) == test::product(expected, v));
  CHECK(test::download(space, rows.alone) == test::product(expected, v));
  CHECK(test::download(space, rows.diagonal) == diagonal);
}

}  // namespace

TEST_CASE_TEMPLATE("a SparseMatrix of any shape multiplies, updates and solves", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (rf::HostMatrix& matrix : matrices_of_every_shape()) {
    CAPTURE(matrix.rows);
    const Doubles b = test::random_vector(matrix.rows);
    const auto solved = test::solve(space, matrix, b, {}, {test::With::jacobi});
    CHECK(solved.status == rf::SolveStatus::converged);
    if (matrix.rows > 0)
      CHECK(std::fabs(test::true_residual(matrix, b, solved.x) - solved.relative_residual) < 1e-13);

    const rf::SparseMatrix a(space, rf::to_csr_view(space, matrix));
    CHECK(a.nonzeros() == std::ssize(matrix.values));
    check_rows(space, a, matrix);
    for (std::size_t k = 0; k < matrix.values.size(); ++k)
      matrix.values[k] = static_cast<double>(k % 11);
    a.update(space, test::upload(space, matrix.values));
    check_rows(space, a, matrix);
  }
}

TEST_CASE_TEMPLATE("triplets add up, and are updated in their own order", Space, ALL_SPACES) {
  const Space space;
  const rf::SparseMatrix a(
      space, 4, std::vector<rf::Triplet<>>{{3, 0, 1}, {0, 2, 2}, {3, 3, 4}, {0, 0, 8}, {0, 2, 16}});
  CHECK(a.nonzeros() == 4);
  check_rows(space, a, {4, 4, {0, 2, 2, 2, 4}, {0, 2, 0, 3}, {8, 18, 1, 4}});
  a.update(space, test::upload(space, Doubles{10, 20, 30, 40, 50}));
  check_rows(space, a, {4, 4, {0, 2, 2, 2, 4}, {0, 2, 0, 3}, {40, 70, 10, 30}});
  CHECK_ERROR(a.update(space, test::upload(space, Doubles(4))), "built from 5 values, but 4 were");
  check_rows(space, rf::SparseMatrix(space, 2, std::vector<rf::Triplet<>>{}), {2, 2, {0, 0, 0}});
}

TEST_CASE_TEMPLATE("solvers in two branches share a matrix with long rows, and a preconditioner",
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix matrix = linked_matrix(2000, 2000, [](int i) { return i == 0 ? 3000 : 1; });
  const rf::SparseMatrix a(space, matrix);
  const rf::Chebyshev m(space, a);
  rf::ConjugateGradient first(space, a, m), second(space, a, m);
  const Doubles rhs = test::random_vector(2000), other_rhs = test::random_vector(2000, 2);
  const auto b = test::upload(space, rhs), other_b = test::upload(space, other_rhs);
  const test::Vector<Space, double> x(space, "x", 2000), other_x(space, "other x", 2000);
  rf::record(space, "both", [&] {
    rf::concurrently(
        space, [&] { first.enqueue(b, x); }, [&] { second.enqueue(other_b, other_x); });
  }).launch();
  CHECK(test::download(space, x) == test::solve(space, matrix, rhs, {}, {test::With::chebyshev}).x);
  CHECK(test::true_residual(matrix, other_rhs, test::download(space, other_x)) <= 1e-8);
}

TEST_CASE_TEMPLATE("a malformed SparseMatrix is refused with the place", Space, ALL_SPACES) {
  const Space space;
  const auto csr = [&](const std::vector<Index>& offsets, const std::vector<int>& columns,
                       Index values) {
    return rf::SparseMatrix(space, test::upload(space, offsets), test::upload(space, columns),
                            test::upload(space, Doubles(values, 1)));
  };
  check_rows(space, csr({0, 3, 3}, {1, 0, 1}, 3), {2, 2, {0, 2, 2}, {0, 1}, {1, 2}});
  CHECK_ERROR(csr({}, {}, 0), "rows + 1 elements");
  CHECK_ERROR(csr({0, 1}, {0}, 2), "1 columns but 2 values");
  CHECK_ERROR(csr({1, 2, 3}, {0, 1}, 2),
              "rise from 0 to 2, the number of entries, not from 1 to 3");
  CHECK_ERROR(csr({0, 3, 2}, {0, 1}, 2), "row 1 (counting from 0) ends before it begins");
  CHECK_ERROR(csr({0, 1, 1, 2}, {0, 3}, 2),
              "row 2 (counting from 0) has column 3, which is not between 0 and 2");
  CHECK_ERROR(rf::SparseMatrix(space, rf::HostMatrix{.rows = 0, .columns = 4}), "must be square");
  CHECK_ERROR(rf::SparseMatrix(space, 2, std::vector<rf::Triplet<>>{{0, 0, 1}, {1, 2, 1}}),
              "triplet 1 is at (1, 2)");
  CHECK_ERROR(rf::SparseMatrix(space, -1, std::vector<rf::Triplet<>>{}), "not -1");
}

TEST_CASE_TEMPLATE("CSR may have 64-bit or unsigned indices, which are checked", Space,
                   ALL_SPACES) {
  using Wide = std::vector<std::int64_t>;
  using Sizes = std::vector<std::size_t>;
  const Space space;
  const auto values = test::upload(space, Doubles{2, -1, -1, 2}),
             b = test::upload(space, Doubles{0, 3});
  const auto view = [&](const Sizes& offsets, const Wide& columns) {
    return rf::CsrView(test::upload(space, offsets), test::upload(space, columns), values);
  };
  const rf::SparseMatrix a(space, view({0, 2, 4}, {0, 1, 0, 1}));
  const test::Vector<Space, double> x(space, "x", 2);
  CHECK(rf::ConjugateGradient(space, a).solve(b, x).status == rf::SolveStatus::converged);
  CHECK(test::distance(test::download(space, x), {1, 2}) < 1e-14);

  constexpr std::int64_t wraps = std::int64_t{1} << 32;  // to 0, as an int
  CHECK_ERROR(rf::SparseMatrix(space, view({0, 2, 4}, {0, 1, wraps, 1})), "row 1 (counting");
  CHECK_ERROR(rf::SparseMatrix(space, view({0, ~std::size_t{0}, 4}, {0, 1, 0, 1})), "ends before");
  CHECK_ERROR(rf::Jacobi(space, view({0, 2, 4}, {0, 1, wraps, 1})), "row 1 (counting");
  CHECK_ERROR(rf::Jacobi(space, view({0, wraps + 2, 4}, {0, 1, 0, 1})), "row 1 (counting");
}
