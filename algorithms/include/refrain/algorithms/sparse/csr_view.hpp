#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/sparse/detail/csr_checks.hpp>

namespace refrain {
namespace detail {

int csr_team_size(Index rows, Index nonzeros);

}  // namespace detail

template <std::floating_point T, MemoryKind Memory, std::integral Offset = int,
          std::integral Column = int>
class CsrView;

/// A square sparse matrix over your own CSR arrays, as an operator.
///
/// It shares the three arrays, and so sees changes to them. Row i has the entries `offsets(i)` to
/// `offsets(i + 1) - 1`, counted from 0, in any order; entries in the same column add up. The
/// indices are integers of any type.
template <std::floating_point T, MemoryKind Memory, std::integral Offset, std::integral Column>
class CsrView {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Shares the arrays, and does not wait. Throws if their lengths do not fit together. Solvers and
  /// preconditioners check the indices at construction; `apply` and statements do not.
  CsrView(const View<const Offset*, Memory>& offsets, const View<const Column*, Memory>& columns,
          const View<const T*, Memory>& values)
      : offsets_(offsets),
        columns_(columns),
        values_(values),
        team_size_(detail::csr_team_size(rows(), nonzeros())) {
    detail::check_csr_lengths("CsrView", offsets.size(), columns.size(), values.size());
    if (nonzeros() > detail::max_csr_size)
      detail::fail("CsrView", {}, "it holds at most ", detail::max_csr_size, " entries");
  }

  /// The number of rows, and of columns.
  REFRAIN_FUNCTION Index rows() const { return offsets_.size() - 1; }
  /// The number of stored entries.
  REFRAIN_FUNCTION Index nonzeros() const { return values_.size(); }
  /// The row offsets.
  const View<const Offset*, Memory>& offsets() const { return offsets_; }
  /// The column index of each entry.
  const View<const Column*, Memory>& column_indices() const { return columns_; }
  /// The value of each entry.
  const View<const T*, Memory>& values() const { return values_; }
  /// The team size that suits the mean row.
  int lanes() const { return team_size_; }

  /// How many entries may read a vector far from their neighbours.
  Index detail_scattered_entries() const { return nonzeros(); }

  /// The entry in row i and column i, or 0 if none is stored.
  REFRAIN_FUNCTION T diagonal(Index i) const {
    T sum = 0;
    for (int k = start(i); k < start(i + 1); ++k)
      if (column(k) == i) sum += values_(k);
    return sum;
  }

  /// Row i times the vector whose entry j is `v(j)`, shared among a team's threads.
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    return team.reduce(start(i), start(i + 1), Sum<T>{}, [&, this](int k, T& sum) {
      sum += values_(k) * detail::entry_of(v, column(k));
    });
  }
  /// Row i times the vector whose entry j is `v(j)`, on one thread.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return times(detail::SoloTeam<>(i), i, v);
  }

  /// Queues `out = A in`. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    detail::apply_by_rows(space, "CsrView", *this, in, out);
  }

  REFRAIN_FUNCTION Index detail_length(Index i) const { return start(i + 1) - start(i); }
  REFRAIN_FUNCTION detail::RowEntry detail_entry(Index i, Index k) const {
    return {column(start(i) + static_cast<int>(k)), values_(start(i) + k)};
  }

  /// The sum over row i of `term(value, column)`.
  template <class Total, class Team, class Term>
  REFRAIN_FUNCTION Total detail_sum(const Team& team, Index i, const Term& term) const {
    return detail::team_sum<Total>(team, start(i), start(i + 1),
                                   [&, this](int k) { return term(values_(k), column(k)); });
  }
  template <class Team, class Vector>
  REFRAIN_FUNCTION detail::Rounded detail_residual(const Team& team, Index i, T b,
                                                   const Vector& v) const {
    return detail::accurate_residual(*this, team, i, b, v);
  }
  template <class Team>
  REFRAIN_FUNCTION detail::RowSize detail_row_size(const Team& team, Index i) const {
    return detail_sum<detail::RowSize>(team, i, detail::SizeIn{i});
  }

  /// Throws, naming the row, if an offset or a column is out of range. It waits.
  template <detail::SpaceWith<Memory> Space>
  void detail_validate(const Space& space) const {
    detail::check_csr_on(space, "CsrView", offsets_, columns_, nonzeros());
  }

  static constexpr bool detail_on_host = Memory::host_accessible;

 private:
  /// Every valid offset and column fits an `int`.
  REFRAIN_FUNCTION int start(Index i) const { return static_cast<int>(offsets_(i)); }
  REFRAIN_FUNCTION int column(int k) const { return static_cast<int>(columns_(k)); }

  View<const Offset*, Memory> offsets_;
  View<const Column*, Memory> columns_;
  View<const T*, Memory> values_;
  int team_size_;
};

/// The template arguments follow from the constructor's.
template <class Offset, class Column, class T, class Memory>
CsrView(View<Offset*, Memory>, View<Column*, Memory>, View<T*, Memory>)
    -> CsrView<std::remove_const_t<T>, Memory, std::remove_const_t<Offset>,
               std::remove_const_t<Column>>;

}  // namespace refrain
