#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>
#include <vector>

#include <refrain/core/copy.hpp>
#include <refrain/core/csr_view.hpp>

namespace refrain {

/// A sparse matrix in compressed rows, in host memory, as read from a file or generated.
/// Those list each row by increasing column, with no column twice.
struct HostMatrix {
  Index rows = 0;
  Index columns = 0;
  /// Row i has the entries `offsets[i]` to `offsets[i + 1] - 1`.
  std::vector<int> offsets = {0};
  std::vector<int> column_indices = {};
  std::vector<double> values = {};
};

namespace detail {

/// Throws unless the arrays describe a matrix of the stated size.
void check_arrays(std::string_view operation, const HostMatrix& matrix);
/// Throws unless, besides, the matrix is square.
void check_square(const HostMatrix& matrix);

/// A new View in the space's memory with these values, each converted to `T`.
template <class T, class Space, class From>
View<T*, typename Space::Memory> upload(const Space& space, std::string_view label,
                                        const std::vector<From>& values) {
  if constexpr (std::same_as<T, From>) {
    const View<T*, typename Space::Memory> view(space, label, values.size());
    deep_copy(space, view, View<const T*, Host>(values.data(), values.size()));
    return view;
  } else {
    std::vector<T> converted(values.size());
    std::ranges::transform(values, converted.begin(), [](From v) { return static_cast<T>(v); });
    return upload<T>(space, label, converted);
  }
}

}  // namespace detail

/// Copies a square matrix to the space's memory, with values of type `T`, and waits.
/// The result owns its arrays.
template <std::floating_point T = double, ExecutionSpace Space>
CsrView<T, typename Space::Memory> to_csr_view(const Space& space, const HostMatrix& matrix) {
  detail::check_square(matrix);
  return {detail::upload<int>(space, "matrix offsets", matrix.offsets),
          detail::upload<int>(space, "matrix columns", matrix.column_indices),
          detail::upload<T>(space, "matrix values", matrix.values)};
}

}  // namespace refrain
