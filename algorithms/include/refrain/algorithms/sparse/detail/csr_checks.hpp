#pragma once

// The check of CSR arrays, for every matrix that is made from them.

#include <algorithm>
#include <ranges>
#include <span>
#include <string_view>

#include <refrain/core/patterns/patterns.hpp>

namespace refrain::detail {

/// The most rows, columns or entries of a matrix with `int` indices, leaving loops room to step.
inline constexpr Index max_csr_size = 2'000'000'000;

/// Throws unless arrays of these lengths fit together.
void check_csr_lengths(std::string_view matrix, Index offsets, Index columns, Index values);

/// Throws, naming the place, unless the offsets rise from 0 to the number of entries and the
/// columns lie in [0, width). The rows are numbered from `first_row`.
template <class Offsets, class Columns>
void check_csr(std::string_view matrix, const Offsets& offsets, const Columns& columns,
               Index values, Index width, Index first_row = 0) {
  const auto index = [](auto value) { return static_cast<Index>(value); };
  const auto row_before = [&](auto offset) {
    return "row " + std::to_string(first_row + (offset - offsets.begin() - 1)) +
           " (counting from 0)";
  };
  check_csr_lengths(matrix, std::ssize(offsets), std::ssize(columns), values);
  if (offsets.front() != 0 || index(offsets.back()) != values)
    fail(matrix, {}, "the offsets must rise from 0 to ", values,
         ", the number of entries, not from ", offsets.front(), " to ", offsets.back());
  if (const auto fall = std::ranges::is_sorted_until(offsets, {}, index); fall != offsets.end())
    fail(matrix, {}, row_before(fall), " ends before it begins");
  const auto stray = std::ranges::find_if(
      columns, [&](Index column) { return column < 0 || column >= width; }, index);
  if (stray != columns.end())
    fail(matrix, {},
         row_before(std::ranges::upper_bound(offsets, stray - columns.begin(), {}, index)),
         " has column ", *stray, ", which is not between 0 and ", width - 1);
}

/// Counts the offsets and columns that `check_csr` would refuse, for a square matrix.
template <class Offsets, class Columns>
struct CountCsrFaults {
  Offsets offsets;
  Columns columns;

  REFRAIN_FUNCTION void operator()(Index k, Index& faults) const {
    const Index rows = offsets.size() - 1;
    const auto offset = [this](Index i) { return static_cast<Index>(offsets(i)); };
    if (k == 0) faults += offset(0) != 0 || offset(rows) != columns.size();
    if (k < rows) faults += offset(k) > offset(k + 1);
    if (k < columns.size())
      faults += static_cast<Index>(columns(k)) < 0 || static_cast<Index>(columns(k)) >= rows;
  }
};

/// `check_csr` for a square matrix in a space's memory, which is copied to the host only if it is
/// malformed. It waits.
template <class Space, class Offsets, class Columns>
void check_csr_on(const Space& space, std::string_view matrix, const Offsets& offsets,
                  const Columns& columns, Index values) {
  check_csr_lengths(matrix, offsets.size(), columns.size(), values);
  Index faults = 0;
  parallel_reduce(local_of(space), "check CSR", std::max(offsets.size(), columns.size()),
                  CountCsrFaults<Offsets, Columns>{offsets, columns}, faults);
  if (faults > 0)
    check_csr(matrix, download(space, offsets), download(space, columns), values,
              offsets.size() - 1);
}

/// Counts the entries that do not lie to the right of the one before.
template <class Memory>
struct CountUnsorted {
  View<const int*, Memory> offsets, columns;

  REFRAIN_FUNCTION void operator()(Index i, Index& count) const {
    for (int k = offsets(i) + 1; k < offsets(i + 1); ++k) count += columns(k) <= columns(k - 1);
  }
};

void refuse_repeated_columns(std::string_view operation, std::span<const int> offsets,
                             std::span<const int> columns);

/// Throws, naming the row, if a valid CsrView has a column twice in it. It waits.
template <class Space, class Csr>
void refuse_repeated_columns(const Space& space, std::string_view operation, const Csr& a) {
  Index unsorted = 0;
  parallel_reduce(space, "check columns", a.rows(),
                  CountUnsorted<typename Space::Memory>{a.offsets(), a.column_indices()}, unsorted);
  // Within a kernel, the search of an unsorted row would be quadratic.
  if (unsorted > 0)
    refuse_repeated_columns(operation, download(space, a.offsets()),
                            download(space, a.column_indices()));
}

}  // namespace refrain::detail
