#pragma once

// For products that, unlike CsrView's own, need each column at most once in a row.

#include <span>
#include <string_view>

#include <refrain/core/csr_view.hpp>
#include <refrain/core/upload.hpp>

namespace refrain::detail {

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

/// Throws, naming the row, if a valid matrix has a column twice in it. It waits.
template <class Space, class T>
void refuse_repeated_columns(const Space& space, std::string_view operation,
                             const CsrView<T, typename Space::Memory>& a) {
  Index unsorted = 0;
  parallel_reduce(space, "check columns", a.rows(),
                  CountUnsorted<typename Space::Memory>{a.offsets(), a.column_indices()}, unsorted);
  // Within a kernel, the search of an unsorted row would be quadratic.
  if (unsorted > 0)
    refuse_repeated_columns(operation, download(space, a.offsets()),
                            download(space, a.column_indices()));
}

}  // namespace refrain::detail
