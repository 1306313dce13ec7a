#include "entry_list.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include <refrain/core/error.hpp>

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

std::optional<Entry> mirror_of(const Entry& entry, const HostMatrix& a) {
  const auto columns = a.column_indices.begin(), end = columns + a.offsets[entry.column + 1];
  const auto found = std::lower_bound(columns + a.offsets[entry.column], end, entry.row);
  if (found == end || *found != entry.row) return std::nullopt;
  return Entry{entry.column, entry.row, a.values[found - columns]};
}

/// A writer that computed both triangles may have rounded them differently.
bool agree(double a, double b) { return std::fabs(a - b) <= 1e-13 * std::fabs(a); }

std::string place_of(const Entry& entry) {
  return "(" + std::to_string(entry.row + 1) + ", " + std::to_string(entry.column + 1) + ")";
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

EntryList each_pair_once(const HostMatrix& listed, Symmetry symmetry, const std::string& file) {
  const bool skew = symmetry == Symmetry::skew;
  const auto refuse = [&](const std::string& problem) {
    throw Error(file + ": the banner says " + (skew ? "skew-" : "") +
                "symmetric, but the file lists both triangles, and " + problem +
                "; write general in the banner, or list one triangle");
  };
  EntryList entries;
  std::optional<Entry> once, twice;
  for (int i = 0; i < listed.rows; ++i) {
    for (int k = listed.offsets[i]; k < listed.offsets[i + 1]; ++k) {
      const Entry entry{i, listed.column_indices[k], listed.values[k]};
      const std::optional<Entry> mirror = mirror_of(entry, listed);
      if (!mirror || entry.column <= i) entries.push_back(entry);
      if (entry.column == i) continue;
      if (mirror && !agree(entry.value, skew ? -mirror->value : mirror->value))
        refuse("entry " + place_of(entry) + " is " + to_text(entry.value) + " while " +
               place_of(*mirror) + " is " + to_text(mirror->value));
      if (entry.value != 0) (mirror ? twice : once) = entry;
      // Such a file may as well hold terms to be summed, or a matrix that is not symmetric.
      if (once && twice)
        refuse("entry " + place_of(*twice) + " has a mirror image while " + place_of(*once) +
               " has none");
    }
  }
  return entries;
}

}  // namespace refrain::detail
