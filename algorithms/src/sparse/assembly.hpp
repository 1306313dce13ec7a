#pragma once

// From entries in any order to CSR, for a file's entries and for triplets.

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

/// CSR arrays in which each entry carries something along, such as its value.
template <class Offset, class Payload>
struct Assembled {
  std::vector<Offset> offsets;
  std::vector<int> columns;
  std::vector<Payload> payload;

  /// Puts each entry in its row, keeping their order. `backwards(put)` calls
  /// `put(row, column, payload)` for each, from the last to the first.
  template <class Backwards>
  Assembled(Index rows, const Backwards& backwards) : offsets(static_cast<std::size_t>(rows) + 1) {
    backwards([this](Index row, int, Payload) { ++offsets[row]; });
    std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
    columns.resize(offsets.back());
    payload.resize(offsets.back());
    backwards([this](Index row, int column, Payload its) {  // which leaves each offset at its start
      const Offset slot = --offsets[row];
      columns[slot] = column;
      payload[slot] = its;
    });
  }

  /// Sorts each row stably, and keeps one entry for each distinct column. It calls
  /// `take(entry, is_new, payload)` for every original entry in sorted order, with the kept entry
  /// that it merges into. `take` may overwrite the payloads that it has already been passed.
  template <class Take>
  void merge_places(const Take& take) {
    std::vector<Cell> row;
    Offset kept = 0;
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
      row.clear();
      for (Offset k = offsets[i]; k < offsets[i + 1]; ++k) row.emplace_back(columns[k], payload[k]);
      if (!std::ranges::is_sorted(row, {}, &Cell::first)) sort_by_column(row);
      offsets[i] = kept;
      for (const auto& [column, its] : row) {
        const bool is_new = kept == offsets[i] || columns[kept - 1] != column;
        if (is_new) columns[kept++] = column;
        take(kept - 1, is_new, its);
      }
    }
    offsets.back() = kept;
    columns.resize(kept);
  }

 private:
  using Cell = std::pair<int, Payload>;

  /// Stable. Most rows are too short to be worth std::stable_sort's buffer.
  static void sort_by_column(std::vector<Cell>& row) {
    if (row.size() > 64) {
      std::ranges::stable_sort(row, {}, &Cell::first);
      return;
    }
    for (std::size_t k = 1; k < row.size(); ++k)
      for (std::size_t j = k; j > 0 && row[j].first < row[j - 1].first; --j)
        std::swap(row[j], row[j - 1]);
  }
};

}  // namespace refrain::detail
