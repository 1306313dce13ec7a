#include "systems.hpp"

namespace {

/// Small whole numbers, whose products are exact. Row 1 is full, and row 2 is empty.
rf::HostMatrix random_matrix(int rows, int columns, unsigned seed) {
  std::mt19937 random(seed);
  rf::HostMatrix a{.rows = rows, .columns = columns};
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      if (i == 2 || (i != 1 && j != 1 && random() % 16 != 0)) continue;
      a.column_indices.push_back(j);
      a.values.push_back(static_cast<double>(random() % 7) - 3);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

template <class Space, class Matrix>
rf::HostMatrix on_host(const Space& space, const Matrix& a) {
  return {a.rows(), a.columns(), test::download(space, a.offsets()),
          test::download(space, a.column_indices()), test::download(space, a.values())};
}

}  // namespace

TEST_CASE_TEMPLATE("rectangular matrices multiply and transpose exactly", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const auto [m, k, n] :
       {std::array{0, 3, 2}, {4, 0, 2}, {3, 2, 0}, {1, 1, 1}, {70, 33, 300}, {150, 120, 9}}) {
    const rf::HostMatrix left = random_matrix(m, k, 1), right = random_matrix(k, n, 2);
    const rf::CsrMatrix a(space, left), b(space, right);
    const rf::CsrMatrix ab = rf::multiply(space, a, b);
    Doubles x(n);
    std::iota(x.begin(), x.end(), 1);
    const test::Vector<Space, double> y(space, "y", m);
    ab.apply(space, test::upload(space, x), y);
    CHECK(test::download(space, y) == test::product(left, test::product(right, x)));

    // (A B)' = B' A', down to the order of the entries.
    const rf::HostMatrix once = on_host(space, rf::transpose(space, ab));
    const rf::HostMatrix again =
        on_host(space, rf::multiply(space, rf::transpose(space, b), rf::transpose(space, a)));
    CHECK((once.rows == n && once.columns == m && once.offsets == again.offsets));
    CHECK((once.column_indices == again.column_indices && once.values == again.values));
    CHECK(rf::CsrMatrix(space, once).nonzeros() == ab.nonzeros());
  }
}

TEST_CASE_TEMPLATE("a rectangular matrix refuses what does not fit it", Space, ALL_SPACES) {
  const Space space;
  const rf::CsrMatrix a(space, random_matrix(3, 5, 1));
  const test::Vector<Space, double> three(space, "three", 3), five(space, "five", 5);
  CHECK_ERROR(rf::multiply(space, a, a), "has 5 columns but the second has 3 rows");
  CHECK_ERROR(a.apply(space, three, five), "the matrix is 3 x 5, but \"three\" holds 3");
  CHECK_ERROR(a.apply(space, five, rf::subview(five, rf::Range(0, 3))), "overlaps");
  CHECK_ERROR(rf::CsrMatrix(space, rf::HostMatrix{1, 3, {0, 2}, {2, 0}, {1, 1}}),
              "row 0 has column 0 after 2");
  const rf::statements::Vector<0> u;
  const rf::statements::Vector<1> v;
  rf::statements::Vectors vectors(space, "vectors", 3);
  CHECK_ERROR(vectors.steps("step", u = a * v), "an operator must be square, not 3 x 5");
}

TEST_CASE_TEMPLATE("a transpose or a product is ready for any queue", Space, ALL_SPACES) {
  const Space space(typename Space::Options{}), other(typename Space::Options{});
  const rf::CsrMatrix a(space, rf::HostMatrix{1, 2, {0, 2}, {0, 1}, {3, 4}});
  const rf::CsrMatrix column = rf::transpose(space, a);
  CHECK(test::download(other, column.values()) == Doubles{3, 4});
  const rf::CsrMatrix product = rf::multiply(space, a, column);
  CHECK(test::download(other, product.values()) == Doubles{25});
}
