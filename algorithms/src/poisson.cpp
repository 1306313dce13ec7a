#include <cmath>

#include <refrain/algorithms/poisson.hpp>
#include <refrain/core/error.hpp>
#include <refrain/core/host_memory.hpp>

namespace refrain {
namespace {

HostMatrix laplacian(std::string_view name, int dimensions, Index side) {
  if (side < 0) detail::fail(name, {}, "the size must be at least 0, not " + std::to_string(side));
  const double most_entries =
      std::pow(static_cast<double>(side), dimensions) * (2 * dimensions + 1);
  if (most_entries > static_cast<double>(detail::max_csr_size))
    detail::fail(name, {},
                 "a size of " + std::to_string(side) + " needs more than the " +
                     std::to_string(detail::max_csr_size) + " entries that a matrix can hold");

  detail::require_host_bytes(std::string(name) + ": a size of " + std::to_string(side),
                             most_entries * (sizeof(int) + sizeof(double)) +
                                 std::pow(static_cast<double>(side), dimensions) * sizeof(int));

  std::vector<Index> strides{1};
  for (int d = 0; d < dimensions; ++d) strides.push_back(strides.back() * side);
  HostMatrix matrix{.rows = strides.back(), .columns = strides.back()};
  matrix.offsets.reserve(static_cast<std::size_t>(matrix.rows) + 1);
  matrix.column_indices.reserve(static_cast<std::size_t>(most_entries));
  matrix.values.reserve(static_cast<std::size_t>(most_entries));
  const auto add = [&](Index column, double value) {
    matrix.column_indices.push_back(static_cast<int>(column));
    matrix.values.push_back(value);
  };
  for (Index i = 0; i < matrix.rows; ++i) {
    for (int d = dimensions - 1; d >= 0; --d)
      if (i / strides[d] % side > 0) add(i - strides[d], -1);
    add(i, 2 * dimensions);
    for (int d = 0; d < dimensions; ++d)
      if (i / strides[d] % side + 1 < side) add(i + strides[d], -1);
    matrix.offsets.push_back(static_cast<int>(matrix.values.size()));
  }
  return matrix;
}

}  // namespace

HostMatrix tridiagonal(Index rows) { return laplacian("tridiagonal", 1, rows); }
HostMatrix poisson2d(Index side) { return laplacian("poisson2d", 2, side); }
HostMatrix poisson3d(Index side) { return laplacian("poisson3d", 3, side); }

}  // namespace refrain
