#include "matrix_facts.hpp"

#include <algorithm>
#include <cmath>

namespace refrain::cli {

double entry(const HostMatrix& a, Index row, Index column) {
  const auto first = a.column_indices.begin();
  const auto last = first + a.offsets[row + 1];
  const auto found = std::lower_bound(first + a.offsets[row], last, column);
  return found != last && *found == column ? a.values[found - first] : 0;
}

bool is_symmetric(const HostMatrix& a, double tolerance) {
  if (a.rows != a.columns) return false;
  const auto root_of_diagonal = [&](Index i) { return std::sqrt(std::fabs(entry(a, i, i))); };
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const Index j = a.column_indices[k];
      const double gap = std::fabs(entry(a, j, i) - a.values[k]);
      if (gap > tolerance * std::fabs(a.values[k]) &&
          gap > tolerance * root_of_diagonal(i) * root_of_diagonal(j))
        return false;
    }
  return true;
}

Index zero_diagonals(const HostMatrix& a) {
  Index count = 0;
  for (Index i = 0; i < std::min(a.rows, a.columns); ++i) count += entry(a, i, i) == 0 ? 1 : 0;
  return count;
}

RowLengths row_lengths(const HostMatrix& a) {
  if (a.rows == 0) return {};
  RowLengths lengths{a.offsets[1], 0, a.offsets.back() / static_cast<double>(a.rows)};
  for (Index i = 0; i < a.rows; ++i) {
    lengths.shortest = std::min(lengths.shortest, a.offsets[i + 1] - a.offsets[i]);
    lengths.longest = std::max(lengths.longest, a.offsets[i + 1] - a.offsets[i]);
  }
  return lengths;
}

}  // namespace refrain::cli
