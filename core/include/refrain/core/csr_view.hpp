#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/core/compensated.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/team.hpp>
#include <refrain/core/view.hpp>

namespace refrain {
namespace detail {

/// The most rows, columns or entries of a matrix with `int` indices, leaving loops room to step.
inline constexpr Index max_csr_size = 2'000'000'000;

void check_csr_extents(Index offsets, Index columns, Index values);
int csr_lanes(Index rows, Index nonzeros);
[[noreturn]] void fail_csr_row(std::string_view label, Index row, Index rows, Index nonzeros);

/// Finds the first row whose offsets or columns are out of range.
template <class Memory>
struct FirstBadRow {
  View<const int*, Memory> offsets, columns;

  REFRAIN_FUNCTION void operator()(Index i, Index& first) const {
    const Index rows = offsets.size() - 1;
    const int begin = offsets(i), end = offsets(i + 1);
    bool good = 0 <= begin && begin <= end && end <= columns.size() && (i > 0 || begin == 0) &&
                (i + 1 < rows || end == columns.size());
    for (int k = begin; good && k < end; ++k) good = 0 <= columns(k) && columns(k) < rows;
    if (!good && i < first) first = i;
  }
};

}  // namespace detail

/// A square sparse matrix in compressed rows, as an operator. It shares the three arrays, and so
/// sees changes to them. Row i has the entries `offsets(i)` to `offsets(i + 1) - 1`, counted from
/// 0, in any order; entries in the same column add up.
template <std::floating_point T, MemoryKind Memory>
class CsrView {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Throws if the arrays' lengths do not fit together. Solvers check their contents at set-up.
  CsrView(const View<const int*, Memory>& offsets, const View<const int*, Memory>& columns,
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
  const View<const int*, Memory>& offsets() const { return offsets_; }
  const View<const int*, Memory>& column_indices() const { return columns_; }
  const View<const T*, Memory>& values() const { return values_; }
  /// The team size that suits the mean row.
  int lanes() const { return lanes_; }

  /// How many entries may read a vector far from their neighbours.
  Index detail_scattered_entries() const { return nonzeros(); }

  /// The entry in row i and column i, or 0 if none is stored.
  REFRAIN_FUNCTION T diagonal(Index i) const {
    T sum = 0;
    for (int k = offsets_(i); k < offsets_(i + 1); ++k)
      if (columns_(k) == i) sum += values_(k);
    return sum;
  }

  /// Row i times the vector whose entry j is `v(j)`, shared among a team's lanes.
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    return team.reduce(offsets_(i), offsets_(i + 1), Sum<T>{}, [&, this](int k, T& sum) {
      sum += values_(k) * detail::entry_of(v, columns_(k));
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
      return from +
             team.reduce(offsets_(i), offsets_(i + 1), Sum<Total>{}, [&, this](int k, Total& sum) {
               sum = sum + Total::product(-values_(k), v(columns_(k)));
             });
    };
    const detail::Rounded plain = subtract_row(detail::Rounded{b});
    return plain.trustworthy() ? plain.value : subtract_row(detail::Compensated{b}).value();
  }

  /// Throws, naming the row, if an offset or a column is out of range. It waits.
  template <detail::SpaceWith<Memory> Space>
  void detail_validate(const Space& space) const {
    Index row = 0;
    parallel_reduce(detail::local_of(space), "check CsrView", rows(), Min<Index>{},
                    detail::FirstBadRow<Memory>{offsets_, columns_}, row);
    if (row < rows()) detail::fail_csr_row(values_.label(), row, rows(), nonzeros());
  }

 private:
  View<const int*, Memory> offsets_, columns_;
  View<const T*, Memory> values_;
  int lanes_;
};

/// The template arguments follow from the constructor's.
template <class Offsets, class Columns, class T, class Memory>
CsrView(Offsets, Columns, View<T*, Memory>) -> CsrView<std::remove_const_t<T>, Memory>;

}  // namespace refrain
