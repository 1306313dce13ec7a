#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/core/compensated.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/row_size.hpp>
#include <refrain/core/team_sum.hpp>
#include <refrain/core/view.hpp>

namespace refrain {
namespace detail {

/// The most rows, columns or entries of a matrix with `int` indices, leaving loops room to step.
inline constexpr Index max_csr_size = 2'000'000'000;

void check_csr_extents(Index offsets, Index columns, Index values);
int csr_lanes(Index rows, Index nonzeros);
[[noreturn]] void fail_csr_row(std::string_view label, Index row, Index rows, Index nonzeros);

/// Whether an integer of any type lies between 0 and `most`.
template <std::integral I>
REFRAIN_FUNCTION bool is_index_up_to(I value, Index most) {
  return static_cast<Index>(value) >= 0 && static_cast<Index>(value) <= most;
}

/// Finds the first row whose offsets or columns are out of range.
template <class Offset, class Column, class Memory>
struct FirstBadRow {
  View<const Offset*, Memory> offsets;
  View<const Column*, Memory> columns;

  REFRAIN_FUNCTION void operator()(Index i, Index& first) const {
    const Index rows = offsets.size() - 1;
    const auto begin = static_cast<Index>(offsets(i)), end = static_cast<Index>(offsets(i + 1));
    bool good = 0 <= begin && begin <= end && end <= columns.size() && (i > 0 || begin == 0) &&
                (i + 1 < rows || end == columns.size());
    for (Index k = begin; good && k < end; ++k) good = is_index_up_to(columns(k), rows - 1);
    if (!good && i < first) first = i;
  }
};

}  // namespace detail

template <std::floating_point T, MemoryKind Memory, std::integral Offset = int,
          std::integral Column = int>
class CsrView;

/// A square sparse matrix in compressed rows, as an operator. It shares the three arrays, and so
/// sees changes to them. Row i has the entries `offsets(i)` to `offsets(i + 1) - 1`, counted from
/// 0, in any order; entries in the same column add up. The indices are integers of any type.
template <std::floating_point T, MemoryKind Memory, std::integral Offset, std::integral Column>
class CsrView {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Throws if the arrays' lengths do not fit together. Solvers check their contents at set-up.
  CsrView(const View<const Offset*, Memory>& offsets, const View<const Column*, Memory>& columns,
          const View<const T*, Memory>& values)
      : offsets_(offsets),
        columns_(columns),
        values_(values),
        lanes_(detail::csr_lanes(rows(), nonzeros())) {
    detail::check_csr_extents(offsets.size(), columns.size(), values.size());
  }

  /// The number of rows, and of columns.
  REFRAIN_FUNCTION Index rows() const { return offsets_.size() - 1; }
  /// The number of stored entries.
  REFRAIN_FUNCTION Index nonzeros() const { return values_.size(); }
  /// The three arrays.
  const View<const Offset*, Memory>& offsets() const { return offsets_; }
  const View<const Column*, Memory>& column_indices() const { return columns_; }
  const View<const T*, Memory>& values() const { return values_; }
  /// The team size that suits the mean row.
  int lanes() const { return lanes_; }

  /// How many entries may read a vector far from their neighbours.
  Index detail_scattered_entries() const { return nonzeros(); }

  /// The entry in row i and column i, or 0 if none is stored.
  REFRAIN_FUNCTION T diagonal(Index i) const {
    T sum = 0;
    for (int k = start(i); k < start(i + 1); ++k)
      if (column(k) == i) sum += values_(k);
    return sum;
  }

  /// Row i times the vector whose entry j is `v(j)`, shared among a team's lanes.
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    return team.reduce(start(i), start(i + 1), Sum<T>{}, [&, this](int k, T& sum) {
      sum += values_(k) * detail::entry_of(v, column(k));
    });
  }
  /// The same on one thread.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    return times(detail::SoloTeam<>(i), i, v);
  }

  /// `b - times(team, i, v)`, right to six digits or so however much cancels. On an ill-conditioned
  /// matrix the rounding of a plain sum can be as large as the residual itself.
  template <class Team, class Vector>
  REFRAIN_FUNCTION double detail_residual(const Team& team, Index i, T b, const Vector& v) const {
    const auto subtract_row = [&, this]<class Total>(const Total& from) {
      return from + detail::team_sum<Total>(team, start(i), start(i + 1), [&, this](int k) {
               return Total::product(-values_(k), v(column(k)));
             });
    };
    const detail::Rounded plain = subtract_row(detail::Rounded{b});
    return plain.trustworthy() ? plain.value : subtract_row(detail::Compensated{b}).value();
  }

  template <class Team>
  REFRAIN_FUNCTION detail::RowSize detail_row_size(const Team& team, Index i) const {
    return detail::team_sum<detail::RowSize>(team, start(i), start(i + 1), [&, this](int k) {
      return detail::RowSize::of_entry(values_(k), column(k) == i);
    });
  }

  /// Throws, naming the row, if an offset or a column is out of range. It waits.
  template <detail::SpaceWith<Memory> Space>
  void detail_validate(const Space& space) const {
    Index row = 0;
    parallel_reduce(detail::local_of(space), "check CsrView", rows(), Min<Index>{},
                    detail::FirstBadRow<Offset, Column, Memory>{offsets_, columns_}, row);
    if (row < rows()) detail::fail_csr_row(values_.label(), row, rows(), nonzeros());
  }

 private:
  /// Any that is in range fits an `int`.
  REFRAIN_FUNCTION int start(Index i) const { return static_cast<int>(offsets_(i)); }
  REFRAIN_FUNCTION int column(int k) const { return static_cast<int>(columns_(k)); }

  View<const Offset*, Memory> offsets_;
  View<const Column*, Memory> columns_;
  View<const T*, Memory> values_;
  int lanes_;
};

/// The template arguments follow from the constructor's.
template <class Offset, class Column, class T, class Memory>
CsrView(View<Offset*, Memory>, View<Column*, Memory>, View<T*, Memory>)
    -> CsrView<std::remove_const_t<T>, Memory, std::remove_const_t<Offset>,
               std::remove_const_t<Column>>;

}  // namespace refrain
