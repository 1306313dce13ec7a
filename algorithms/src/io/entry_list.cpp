#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <refrain/core/base/error.hpp>

#include "../sparse/assembly.hpp"
#include "matrix_market_reader.hpp"

namespace refrain::detail {
namespace {

std::optional<Entry> mirror_of(const Entry& entry, const HostMatrix& a) {
  const auto columns = a.column_indices.begin(), end = columns + a.offsets[entry.column + 1];
  const auto found = std::lower_bound(columns + a.offsets[entry.column], end, entry.row);
  if (found == end || *found != entry.row) return std::nullopt;
  return Entry{entry.column, entry.row, a.values[found - columns]};
}

/// A writer that computed both triangles may have rounded them differently.
bool agree(double a, double b) { return std::fabs(a - b) <= 1e-13 * std::fabs(a); }

std::string place_of(const Entry& entry) {
  return words("(", entry.row + 1, ", ", entry.column + 1, ")");
}

}  // namespace

HostMatrix assemble(Index rows, Index columns, Symmetry symmetry, EntryList entries) {
  Assembled<int, double> a(rows, [&](const auto& put) {
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      put(entry->row, entry->column, entry->value);
      if (symmetry != Symmetry::general && entry->row != entry->column)
        put(entry->column, entry->row, symmetry == Symmetry::skew ? -entry->value : entry->value);
    }
  });
  entries = EntryList();
  a.merge_places([&](int entry, bool is_new, double value) {
    a.payload[entry] = is_new ? value : a.payload[entry] + value;
  });
  a.payload.resize(a.columns.size());
  return {rows, columns, std::move(a.offsets), std::move(a.columns), std::move(a.payload)};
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
        refuse(words("entry ", place_of(entry), " is ", entry.value, " while ", place_of(*mirror),
                     " is ", mirror->value));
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
