#include <iomanip>
#include <ostream>
#include <sstream>

#include <refrain/algorithms/preconditioners/multigrid.hpp>

namespace refrain::detail::multigrid {

void check_options(Index rows, int block_size, Index near_null_rows, Index near_null_columns) {
  in_range("Multigrid", {}, "block_size", block_size, 1, most_modes);
  if (rows % block_size != 0)
    fail("Multigrid", {}, "the ", rows, " rows are no multiple of the block size, ", block_size);
  if (near_null_rows == 0 && near_null_columns == 0) return;
  if (near_null_rows != rows)
    fail("Multigrid", {}, "the matrix has ", rows, " rows, but the near-null vectors are ",
         near_null_rows, " x ", near_null_columns, "; each vector is a column");
  in_range("Multigrid", {}, "the number of near-null vectors", near_null_columns, 1, most_modes);
}

void fail_row(Index row, Flaw flaw) {
  constexpr const char* causes[flaws] = {
      "has an entry that is not finite", "of the near-null vectors is not finite",
      "has a diagonal entry of 0, or none, but multigrid needs a positive diagonal",
      ("has a negative diagonal entry, but multigrid needs a positive diagonal; if all are "
       "negative, solve -A x = -b")};
  fail("Multigrid", {}, "row ", row, " (counting from 0) ", causes[static_cast<int>(flaw)]);
}

void print_levels(std::ostream& out, std::span<const MultigridLevel> levels, bool inverted,
                  Index bytes) {
  std::ostringstream text;
  text << "level        rows    nonzeros";
  double all = 0;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    text << '\n'
         << std::setw(5) << k << std::setw(12) << levels[k].rows << std::setw(12)
         << levels[k].nonzeros;
    all += static_cast<double>(levels[k].nonzeros);
  }
  const auto finest = static_cast<double>(levels.front().nonzeros);
  text << (inverted ? "  inverted" : "  only smoothed") << std::fixed << std::setprecision(2)
       << "\noperator complexity " << (finest > 0 ? all / finest : 1) << ", "
       << static_cast<double>(bytes) / 1e6 << " MB\n";
  out << text.str();
}

}  // namespace refrain::detail::multigrid
