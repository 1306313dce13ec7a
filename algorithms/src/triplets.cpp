#include "triplets.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace refrain::detail {
namespace {

/// Puts each entry in its row, keeping their order.
HostMatrix bucket_by_row(Index rows, Index columns, const std::vector<Triplet>& entries) {
  HostMatrix matrix{rows, columns, std::vector<int>(static_cast<std::size_t>(rows) + 1),
                    std::vector<int>(entries.size()), std::vector<double>(entries.size())};
  for (const Triplet& entry : entries) ++matrix.offsets[entry.row];
  std::inclusive_scan(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  // Filling each row from its end leaves its offset at its start.
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    const int slot = --matrix.offsets[entry->row];
    matrix.column_indices[slot] = entry->column;
    matrix.values[slot] = entry->value;
  }
  return matrix;
}

}  // namespace

HostMatrix assemble(Index rows, Index columns, std::vector<Triplet> entries) {
  HostMatrix matrix = bucket_by_row(rows, columns, std::exchange(entries, {}));
  std::vector<std::pair<int, double>> row;
  int kept = 0;
  for (Index i = 0; i < rows; ++i) {
    row.clear();
    for (int k = matrix.offsets[i]; k < matrix.offsets[i + 1]; ++k)
      row.emplace_back(matrix.column_indices[k], matrix.values[k]);
    constexpr auto by_column = &std::pair<int, double>::first;
    if (!std::ranges::is_sorted(row, {}, by_column)) std::ranges::stable_sort(row, {}, by_column);

    matrix.offsets[i] = kept;
    for (const auto& [column, value] : row) {
      if (kept > matrix.offsets[i] && matrix.column_indices[kept - 1] == column) {
        matrix.values[kept - 1] += value;
      } else {
        matrix.column_indices[kept] = column;
        matrix.values[kept++] = value;
      }
    }
  }
  matrix.offsets.back() = kept;
  matrix.column_indices.resize(kept);
  matrix.values.resize(kept);
  return matrix;
}

}  // namespace refrain::detail
