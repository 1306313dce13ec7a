#pragma once

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/sparse/detail/storage.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail::sparse {

/// Multiplies each piece of the long rows by `in`, in the precision of `Total`.
template <class Total, class T, class Memory, class In>
struct MultiplyPieces {
  static constexpr Cost cost = Cost::light;
  Pieces<T, Memory> pieces;
  In in;
  View<Compensated*, Memory> sums;

  template <class Team, class... State>
  REFRAIN_FUNCTION void operator()(const Team& team, const State&... state) const {
    const Index piece = team.index();
    const auto v = entries_of(in, state...);
    const Total sum = pieces.template sum<Total>(in_row_order(team, pieces.lanes), piece, piece + 1,
                                                 Times<Total, decltype(v)>{v});
    if (team.lane() == 0) sums(piece) = Compensated{sum};
  }
};

/// The SpMV of a SparseMatrix in a solver. A first step multiplies the pieces of the long rows,
/// with a team for each, and the main step adds up their results. Without long rows the first step
/// is empty.
template <class T, class Memory>
class Product {
 public:
  using value_type = T;
  static constexpr bool detail_lays_out_steps = true, detail_orders_rows = true;

  template <class Space>
  Product(const Space& space, Index rows, Index scattered, int lanes,
          const SlicedEllpack<T, Memory>& slices, const Pieces<T, Memory>& pieces)
      : rows_(rows), scattered_(scattered), team_size_(lanes), slices_(slices), pieces_(pieces) {
    if (pieces.any()) sums_ = {space, "sums of long rows", pieces.count()};
  }

  Index rows() const { return rows_; }
  Index detail_scattered_entries() const { return scattered_; }
  /// With REFRAIN_REPRODUCIBLE, one host thread emulates the team.
  int lanes() const { return reproducible && Memory::host_accessible ? 1 : team_size_; }

  template <class In, class Rows>
  auto product_steps(const In& in, const Rows& rows) const {
    return sequence(multiply_pieces<T>(in), rows(*this));
  }
  /// The first of those steps, outside a program.
  template <class Space, class In>
  void prepare_product(const Space& space, const In& in) const {
    if (pieces_.any())
      parallel_for(space, "long rows", RowTeams{pieces_.count(), pieces_.lanes},
                   MultiplyPieces<T, T, Memory, In>{pieces_, in, sums_});
  }
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& granted, Index i, const Vector& v) const {
    const auto& team = in_row_order(granted, team_size_);
    const T short_row = slices_.times(team, i, v);
    if (!pieces_.any()) return short_row;
    const auto [first, end] = pieces_of(i);
    if (first == end) return short_row;
    return static_cast<T>(
        team_sum<double>(team, first, end, [&, this](int k) { return sums_(k).rounded; }));
  }

  template <class In, class Rows>
  auto residual_steps(const In& x, const Rows& rows) const {
    return sequence(multiply_pieces<Compensated>(x), rows(*this));
  }
  /// As in CsrView.
  template <class Team, class Vector>
  REFRAIN_DETAIL_PER_ROW Rounded detail_residual(const Team& granted, Index i, T b,
                                                 const Vector& v) const {
    const auto& team = in_row_order(granted, team_size_);
    if (const auto [first, end] = pieces_of(i); first < end)
      return {-(Compensated{-b} + team_sum<Compensated>(team, first, end, sums_)).value()};
    return accurate_residual(slices_, team, i, b, v);
  }
  template <class Team>
  REFRAIN_DETAIL_PER_ROW RowSize detail_row_size(const Team& team, Index i) const {
    return row_size(slices_, pieces_, in_row_order(team, team_size_), i);
  }

 private:
  struct Own {
    int first = 0, end = 0;
  };
  REFRAIN_FUNCTION Own pieces_of(Index i) const {
    return pieces_.any() ? Own{pieces_.of_row(i), pieces_.of_row(i + 1)} : Own{};
  }

  template <class Total, class In>
  auto multiply_pieces(const In& in) const {
    return for_step("long rows", RowTeams{pieces_.count(), pieces_.lanes},
                    MultiplyPieces<Total, T, Memory, In>{pieces_, in, sums_});
  }

  Index rows_, scattered_;
  int team_size_;
  SlicedEllpack<T, Memory> slices_;
  Pieces<T, Memory> pieces_;
  View<Compensated*, Memory> sums_;
};

}  // namespace refrain::detail::sparse
