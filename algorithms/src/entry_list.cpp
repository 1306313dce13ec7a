#include "entry_list.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace refrain::detail {
namespace {

/// Puts each entry in its row, keeping their order.
HostMatrix bucket_by_row(Index rows, Index columns, Symmetry symmetry, const EntryList& entries) {
  const auto mirrored = [&](const Entry& entry) {
    return symmetry != Symmetry::general && entry.row != entry.column;
  };
  HostMatrix matrix{rows, columns, std::vector<int>(static_cast<std::size_t>(rows) + 1)};
  for (const Entry& entry : entries) {
    ++matrix.offsets[entry.row];
    if (mirrored(entry)) ++matrix.offsets[entry.column];
  }
  std::inclusive_scan(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  matrix.column_indices.resize(matrix.offsets.back());
  matrix.values.resize(matrix.offsets.back());

  // Filling each row from its end leaves its offset at its start.
  const auto put = [&](int row, int column, double value) {
    const int slot = --matrix.offsets[row];
    matrix.column_indices[slot] = column;
    matrix.values[slot] = value;
  };
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    put(entry->row, entry->column, entry->value);
    if (mirrored(*entry))
      put(entry->column, entry->row, symmetry == Symmetry::skew ? -entry->value : entry->value);
  }
  return matrix;
}

using Cell = std::pair<int, double>;

/// Stable. Most rows are too short to be worth std::stable_sort's buffer.
void sort_by_column(std::vector<Cell>& row) {
  if (row.size() > 64) {
    std::ranges::stable_sort(row, {}, &Cell::first);
    return;
  }
  for (std::size_t k = 1; k < row.size(); ++k)
    for (std::size_t j = k; j > 0 && row[j].first < row[j - 1].first; --j)
      std::swap(row[j], row[j - 1]);
}

}  // namespace

HostMatrix assemble(Index rows, Index columns, Symmetry symmetry, EntryList entries) {
  HostMatrix matrix = bucket_by_row(rows, columns, symmetry, std::exchange(entries, {}));
  std::vector<Cell> row;
  int kept = 0;
  for (Index i = 0; i < rows; ++i) {
    row.clear();
    for (int k = matrix.offsets[i]; k < matrix.offsets[i + 1]; ++k)
      row.emplace_back(matrix.column_indices[k], matrix.values[k]);
    if (!std::ranges::is_sorted(row, {}, &Cell::first)) sort_by_column(row);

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
