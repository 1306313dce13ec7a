#include <string>

#include <refrain/algorithms/preconditioners/block_jacobi.hpp>
#include <refrain/algorithms/preconditioners/chebyshev.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {

void fail_zero_diagonal(std::string_view preconditioner, Index row) {
  fail(preconditioner, {}, "the diagonal entry of row ", row, " (counting from 0; row ", row + 1,
       " of a Matrix Market file) is zero or absent");
}

void check_update_rows(std::string_view preconditioner, Index rows, Index matrix_rows) {
  if (matrix_rows != rows)
    fail(std::string(preconditioner) + "::update", {}, "it was made for ", rows,
         " rows, but this matrix has ", matrix_rows);
}

void fail_singular_block(Index first_row, Index rows) {
  const auto from = [&](Index row) { return words("rows ", row, " to ", row + rows - 1); };
  fail("BlockJacobi", {}, "the diagonal block of ", from(first_row), " (counting from 0; ",
       from(first_row + 1), " of a Matrix Market file) is singular");
}

chebyshev::Coefficients chebyshev::coefficients(int degree, int k) {
  // The polynomial is fitted to [least, 1], and leaves smaller eigenvalues to the solver. On the
  // public matrices, the hard ones did best with 0.25 here and the easy ones with 1 or more.
  const double least = 0.75 / ((degree + 1) * (degree + 1));
  const double centre = (1 + least) / 2, radius = (1 - least) / 2;
  Coefficients pass{.momentum = 0, .gain = 1 / centre};
  double rho = radius / centre;
  for (int j = 1; j <= k; ++j) {
    const double next = 1 / (2 * centre / radius - rho);
    pass = {.momentum = next * rho, .gain = 2 * next / radius};
    rho = next;
  }
  return pass;
}

}  // namespace refrain::detail
