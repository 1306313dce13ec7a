#pragma once

#include <concepts>

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/sparse/detail/csr_algebra.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>

namespace refrain {
namespace detail::sparse {

/// Throws, naming the row, unless the matrix is well formed and each row's columns are strictly
/// increasing.
void check_sorted(std::string_view operation, const HostMatrix& matrix);
/// Throws unless `out = A in` is possible for a matrix of this size.
void check_operands(Index rows, Index columns, const Footprint& in, const Footprint& out);

}  // namespace detail::sparse

/// A rectangular sparse matrix in CSR form, such as a prolongator.
///
/// It can be transposed, and multiplied by another. Each row's column indices are sorted and
/// distinct. It owns its arrays, which copies share, and has up to 2,000,000,000 entries.
template <std::floating_point T, MemoryKind Memory>
class CsrMatrix {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Copies a matrix to the space, and waits. Throws, naming the row, unless each row's column
  /// indices are strictly increasing.
  template <detail::SpaceWith<Memory> Space>
  CsrMatrix(const Space& space, const HostMatrix& a) {
    detail::sparse::check_sorted("CsrMatrix", a);
    csr_ = {{a.columns, detail::upload<int>(space, "matrix offsets", a.offsets),
             detail::upload<int>(space, "matrix columns", a.column_indices)},
            detail::upload<T>(space, "matrix values", a.values)};
  }

  /// The number of rows.
  REFRAIN_FUNCTION Index rows() const { return csr_.rows(); }
  /// The number of columns.
  REFRAIN_FUNCTION Index columns() const { return csr_.width; }
  /// The number of stored entries.
  REFRAIN_FUNCTION Index nonzeros() const { return csr_.entries(); }
  /// The row offsets. With the other two arrays they make a CsrView or a SparseMatrix of a square
  /// matrix.
  View<const int*, Memory> offsets() const { return csr_.offsets; }
  /// The column index of each entry.
  View<const int*, Memory> column_indices() const { return csr_.columns; }
  /// The value of each entry, which may be changed.
  const View<T*, Memory>& values() const { return csr_.values; }
  /// The team size that suits the mean row.
  int lanes() const { return detail::csr_team_size(rows(), nonzeros()); }

  /// Row i times the vector whose entry j is `v(j)`, shared among a team's threads.
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    return team.reduce(csr_.begin(i), csr_.end(i), Sum<T>{}, [&, this](int k, T& sum) {
      sum += csr_.values(k) * detail::entry_of(v, csr_.columns(k));
    });
  }

  /// Queues `out = A in`. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    detail::sparse::check_operands(rows(), columns(), detail::footprint_of(in),
                                   detail::footprint_of(out));
    parallel_for(
        space, "CsrMatrix", detail::rows_of<Space>(*this),
        detail::ApplyRow<CsrMatrix, View<const T*, Memory>, View<T*, Memory>>{*this, {in, out}});
  }

  /// Throws unless it is square, as a solver's operator must be.
  void detail_check_square() const {
    if (rows() != columns())
      detail::fail("CsrMatrix", {}, "an operator must be square, not ", rows(), " x ", columns());
  }

  /// For the library's use: shares arrays that are known to be valid.
  explicit CsrMatrix(const detail::sparse::Csr<T, Memory>& csr) : csr_(csr) {}
  const detail::sparse::Csr<T, Memory>& detail_csr() const { return csr_; }

  static constexpr bool detail_on_host = Memory::host_accessible;

 private:
  detail::sparse::Csr<T, Memory> csr_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space>
CsrMatrix(Space, HostMatrix) -> CsrMatrix<double, typename Space::Memory>;

/// Computes the transpose as a new matrix, and waits.
template <ExecutionSpace Space, class T>
CsrMatrix<T, typename Space::Memory> transpose(const Space& space,
                                               const CsrMatrix<T, typename Space::Memory>& a) {
  namespace sparse = detail::sparse;
  const auto& local = detail::local_of(space);
  const auto result = sparse::with_values<T>(
      local, "transpose", sparse::pattern_of_transpose(local, "transpose", a.detail_csr()));
  sparse::transpose_values(local, a.detail_csr(), result);
  local.fence();
  return CsrMatrix<T, typename Space::Memory>(result);
}

/// Computes the sparse product A B (SpGEMM) as a new matrix, and waits.
///
/// The result is deterministic. A row of it takes time in proportion to its length times that of
/// A's row. Throws unless A has as many columns as B has rows.
template <ExecutionSpace Space, class T>
CsrMatrix<T, typename Space::Memory> multiply(const Space& space,
                                              const CsrMatrix<T, typename Space::Memory>& a,
                                              const CsrMatrix<T, typename Space::Memory>& b) {
  namespace sparse = detail::sparse;
  if (a.columns() != b.rows())
    detail::fail("multiply", {}, "the first matrix has ", a.columns(),
                 " columns but the second has ", b.rows(), " rows");
  const auto& local = detail::local_of(space);
  const auto result =
      sparse::with_values<T>(local, "product",
                             sparse::or_too_large(sparse::pattern_of_product(
                                 local, "product", a.detail_csr(), b.detail_csr())));
  sparse::multiply_values(local, a.detail_csr(), b.detail_csr(), result);
  local.fence();
  return CsrMatrix<T, typename Space::Memory>(result);
}

}  // namespace refrain
