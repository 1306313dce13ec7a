#pragma once

#include <algorithm>
#include <concepts>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/algorithms/sparse/detail/packing.hpp>
#include <refrain/algorithms/sparse/detail/spmv.hpp>
#include <refrain/algorithms/sparse/detail/storage.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain {

/// A square sparse matrix, stored in the format that gives the fastest SpMV on its space.
///
/// That is CSR or sliced ELLPACK, with very long rows stored apart. It owns its entries, which
/// copies share. It has up to 2,000,000,000 rows, and any number of entries.
///
/// Each constructor allocates and waits, and throws, naming the place, if the matrix is malformed.
template <std::floating_point T, MemoryKind Memory>
class SparseMatrix {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Copies CSR arrays in the space's memory, laid out as for CsrView, with indices of any integer
  /// type.
  template <detail::SpaceWith<Memory> Space, std::integral Offset, std::integral Column>
  SparseMatrix(const Space& space, const View<Offset*, Memory>& offsets,
               const View<Column*, Memory>& columns, const View<const T*, Memory>& values) {
    check_and_store(detail::local_of(space), View<const Offset*, Memory>(offsets),
                    View<const Column*, Memory>(columns), values);
  }

  /// Copies the entries of a CsrView.
  template <detail::SpaceWith<Memory> Space, class Offset, class Column>
  SparseMatrix(const Space& space, const CsrView<T, Memory, Offset, Column>& a)
      : SparseMatrix(space, a.offsets(), a.column_indices(), a.values()) {}

  /// Copies a HostMatrix. Throws unless it is square.
  template <detail::SpaceWith<Memory> Space>
  SparseMatrix(const Space& space, const HostMatrix& a) {
    detail::check_square("SparseMatrix", a);
    check_and_store(detail::local_of(space), staged<int>(space, a.offsets),
                    staged<int>(space, a.column_indices), staged<T>(space, a.values));
  }

  /// Assembles a matrix from triplets in any order. Those in the same place add up.
  template <detail::SpaceWith<Memory> Space>
  SparseMatrix(const Space& space, Index rows, const std::vector<Triplet<T>>& triplets) {
    const auto sorted = detail::sort_triplets(rows, triplets);
    assembly_ = {detail::upload<Index>(space, "triplet groups", sorted.groups),
                 detail::upload<Index>(space, "triplet order", sorted.order)};
    std::vector<T> values(triplets.size());
    std::ranges::transform(triplets, values.begin(), &Triplet<T>::value);
    store(detail::local_of(space), detail::upload<Index>(space, "row sources", sorted.offsets),
          staged<int>(space, sorted.columns), staged<T>(space, values));
  }

  /// For the library's use: a rank's checked rows, whose columns may lie outside the square. It is
  /// collective.
  template <detail::SpaceWith<Memory> Space>
  SparseMatrix(const Space& space, const detail::sparse::WideRows<T>& a) {
    store(space, detail::upload<Index>(space, "row sources", a.offsets),
          staged<int>(space, a.columns), staged<T>(space, a.values));
  }

  /// Queues new values for the same pattern, one for each that it was built from and in their
  /// order. Solvers and recordings that hold the matrix see them. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void update(const Space& space, const View<const T*, Memory>& values) const {
    if (values.size() != given_)
      detail::fail("SparseMatrix::update", {}, "the matrix was built from ", given_,
                   " values, but ", values.size(), " were given");
    pack(space, "pack values", detail::sparse::PutValue<T, Memory>{values, assembly_});
    if (pieces_.any())
      parallel_for(space, "measure long rows", detail::RowTeams{pieces_.count(), pieces_.lanes},
                   detail::sparse::MeasurePiece<T, Memory>{pieces_});
  }

  /// The number of rows, and of columns.
  REFRAIN_FUNCTION Index rows() const { return rows_; }
  /// The number of entries, with triplets in the same place counted once.
  REFRAIN_FUNCTION Index nonzeros() const { return nonzeros_; }
  /// The team size that suits the rows.
  int lanes() const { return team_size_; }

  /// The entry in row i and column i, or 0 if none is stored.
  REFRAIN_FUNCTION T diagonal(Index i) const {
    return static_cast<T>(detail_row_size(OneThread(i), i).diagonal);
  }

  /// Row i times the vector whose entry j is `v(j)`, shared among a team's threads.
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    return slices_.times(team, i, v) + long_row(team, i, detail::Times<T, Vector>{v});
  }
  /// Row i times the vector whose entry j is `v(j)`, on one thread.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return times(OneThread(i), i, v);
  }

  /// Queues `out = A in`. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    detail::apply_by_rows(space, "SparseMatrix", detail_working_copy(space), in, out);
  }

  REFRAIN_FUNCTION Index detail_length(Index i) const {
    return sources_.of_row(i + 1) - sources_.of_row(i);
  }
  REFRAIN_FUNCTION detail::RowEntry detail_entry(Index i, Index k) const {
    if (detail_length(i) <= sources_.longest) return slices_.entry(i, static_cast<int>(k));
    const Index at = pieces_.starts(pieces_.of_row(i)) + k;
    return {pieces_.columns(at), pieces_.values(at)};
  }
  template <class Team>
  REFRAIN_FUNCTION detail::RowSize detail_row_size(const Team& team, Index i) const {
    return detail::sparse::row_size(slices_, pieces_, team, i);
  }
  template <detail::SpaceWith<Memory> Space>
  detail::sparse::Product<T, Memory> detail_working_copy(const Space& space) const {
    return {space, rows_, scattered_, team_size_, slices_, pieces_};
  }
  /// Longer rows are multiplied in a step of their own.
  Index detail_longest_short_row() const { return sources_.longest; }

  static constexpr bool detail_on_host = Memory::host_accessible;

 private:
  using OneThread = detail::SoloTeam<>;

  template <class Team, class Term>
  REFRAIN_FUNCTION T long_row(const Team& team, Index i, const Term& term) const {
    if (!pieces_.any()) return 0;
    return pieces_.template sum<T>(team, pieces_.of_row(i), pieces_.of_row(i + 1), term);
  }

  /// Host values as a View for kernels: unmanaged if possible, and otherwise a copy. They must live
  /// until `store` has waited.
  template <class To, class Space, class Values>
  static View<const To*, Memory> staged(const Space& space, const Values& values) {
    if constexpr (Memory::host_accessible && std::same_as<To, typename Values::value_type>)
      return {values.data(), values.size()};
    else
      return detail::upload<To>(space, "matrix entries", values);
  }

  template <class Space, class Offsets, class Columns>
  void check_and_store(const Space& space, const Offsets& offsets, const Columns& columns,
                       const View<const T*, Memory>& values) {
    detail::will_wait(space.queue(), "SparseMatrix", "waits; make it beforehand, and call update");
    detail::check_csr_on(space, "SparseMatrix", offsets, columns, values.size());
    store(space, detail::sparse::converted<Index>(space, "row sources", offsets), columns, values);
  }

  /// Chooses a layout, packs the matrix into it, and waits. It keeps `offsets`. `ranks` is the
  /// space of all the ranks that hold rows of the matrix.
  template <class Space, class Columns>
  void store(const Space& ranks, const View<const Index*, Memory>& offsets, const Columns& columns,
             const View<const T*, Memory>& values) {
    namespace sparse = detail::sparse;
    detail::check_files_agree("SparseMatrix");
    const auto& space = detail::local_of(ranks);
    rows_ = offsets.size() - 1;
    nonzeros_ = columns.size();
    given_ = values.size();
    const auto layout = sparse::choose_layout(ranks, offsets, detail::capacity_of(space));
    team_size_ = layout.lanes;
    sources_ = {offsets, layout.piece_sources, layout.longest};
    sparse::ColumnSpread spread;
    parallel_reduce(space, "measure spread", detail::RowTeams{rows_, team_size_},
                    sparse::MeasureSpread<Memory, Columns>{sources_, columns}, spread);
    scattered_ = spread.scattered;
    slices_ = {space, layout, spread};
    pieces_ = {space, layout};
    pack(space, "pack columns", sparse::PutColumn<Columns>{columns});
    update(space, values);
    space.fence();
  }

  template <class Space, class Put>
  void pack(const Space& space, std::string_view label, const Put& put) const {
    parallel_for(space, label, detail::RowTeams{rows_, team_size_},
                 detail::sparse::PackRow<T, Memory, Put>{slices_, sources_, put});
    if (pieces_.any())
      parallel_for(space, label, detail::RowTeams{pieces_.count(), pieces_.lanes},
                   detail::sparse::PackPiece<T, Memory, Put>{pieces_, sources_, put});
  }

  Index rows_ = 0, nonzeros_ = 0, scattered_ = 0;
  /// How many values it was built from.
  Index given_ = 0;
  int team_size_ = 1;
  detail::sparse::SlicedEllpack<T, Memory> slices_;
  detail::sparse::Pieces<T, Memory> pieces_;
  detail::sparse::Sources<Memory> sources_;
  detail::sparse::Assembly<Memory> assembly_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, class Offsets, class Columns, class T, class Memory>
SparseMatrix(Space, Offsets, Columns, View<T*, Memory>)
    -> SparseMatrix<std::remove_const_t<T>, Memory>;
template <ExecutionSpace Space, class T, class Memory, class Offset, class Column>
SparseMatrix(Space, CsrView<T, Memory, Offset, Column>) -> SparseMatrix<T, Memory>;
template <ExecutionSpace Space>
SparseMatrix(Space, HostMatrix) -> SparseMatrix<double, typename Space::Memory>;
template <ExecutionSpace Space, class T>
SparseMatrix(Space, Index, std::vector<Triplet<T>>) -> SparseMatrix<T, typename Space::Memory>;

}  // namespace refrain
