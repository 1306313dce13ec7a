#include <cmath>

#include <refrain/algorithms/sparse/poisson.hpp>
#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain {
namespace detail {

Laplacian::Laplacian(std::string_view name, int dimensions, Index side)
    : name_(name), dimensions_(dimensions), side_(in_range(name, {}, "the size", side, 0)) {
  if (std::pow(static_cast<double>(side), dimensions) > 0x1p59)
    fail(name, {}, "a size of ", side, " needs more entries than a matrix can hold");
  for (int d = 0; d < dimensions; ++d) strides_.push_back(strides_.back() * side);
}

HostMatrix Laplacian::whole() const {
  const Index most_entries = rows() * longest_row();
  const std::string size = "a size of " + std::to_string(side_);
  if (most_entries > max_csr_size)
    fail(name_, {}, size, " needs more than the ", max_csr_size, " entries that a matrix can hold");
  require_host_bytes(
      std::string(name_) + ": " + size,
      static_cast<double>(most_entries * (sizeof(int) + sizeof(double)) + rows() * sizeof(int)));

  HostMatrix matrix{.rows = rows(), .columns = rows()};
  matrix.offsets.reserve(rows() + 1);
  matrix.column_indices.reserve(most_entries);
  matrix.values.reserve(most_entries);
  for (Index i = 0; i < rows(); ++i) {
    row(i, [&](Index column, double value) {
      matrix.column_indices.push_back(static_cast<int>(column));
      matrix.values.push_back(value);
    });
    matrix.offsets.push_back(static_cast<int>(matrix.values.size()));
  }
  return matrix;
}

}  // namespace detail

HostMatrix tridiagonal(Index rows) { return detail::Laplacian("tridiagonal", 1, rows).whole(); }
HostMatrix poisson2d(Index side) { return detail::Laplacian("poisson2d", 2, side).whole(); }
HostMatrix poisson3d(Index side) { return detail::Laplacian("poisson3d", 3, side).whole(); }

}  // namespace refrain
