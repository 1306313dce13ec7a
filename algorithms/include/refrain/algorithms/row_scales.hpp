#pragma once

// The scale of a row, for ScaledNorms, from whatever its operator can tell. It is found anew in
// each pass that needs it, so it takes no memory and follows new values.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include <refrain/algorithms/diagonal.hpp>
#include <refrain/algorithms/product_steps.hpp>
#include <refrain/algorithms/scaled_norms.hpp>
#include <refrain/core/row_size.hpp>

namespace refrain::detail {

REFRAIN_FUNCTION inline InverseScale inverse_of(double scale) {
  const double inverse = scale >= std::numeric_limits<double>::min() ? 1 / scale : 0;
  return {inverse, inverse};
}

/// The scale is the magnitude of the diagonal entry. If that is 0 it is the row's largest, and 1
/// for an empty row. An entry at most `negligible` times the largest is taken for 0 by rows, where
/// it would demand a residual under rounding. Both ways it cannot be, as such scaling may leave it
/// so.
REFRAIN_FUNCTION inline InverseScale scale_of(const RowSize& size, double negligible) {
  const double diagonal = std::fabs(size.diagonal);
  InverseScale inverse = inverse_of(diagonal > 0 ? diagonal : size.largest > 0 ? size.largest : 1);
  if (diagonal > 0 && diagonal <= negligible * size.largest) inverse.by_rows = 1 / size.largest;
  return inverse;
}

/// Entries from 1 to 2 with no pattern, so that a row's terms do not cancel.
template <class T>
struct Probe {
  REFRAIN_FUNCTION T operator()(Index j) const {
    const std::uint32_t mixed = static_cast<std::uint32_t>(j + 1) * 0x9E3779B9U;
    return 1 + T((mixed ^ (mixed >> 15)) * 0x85EBCA6BU) * T(0x1p-32);
  }
};

template <class A>
concept TellsDiagonal = requires(const A a, Index i) {
  { a.diagonal(i) } -> std::convertible_to<double>;
};

/// One of the library's operators, whose `lanes()` lanes share the measuring of a row.
template <class A, class Space>
concept MeasuresRows =
    requires(const A a, const typename Space::Team team) { a.detail_row_size(team, Index{}); };

/// The scale of a row of an operator that multiplies by rows, or measures them.
template <class A, class Member>
REFRAIN_FUNCTION InverseScale row_scale(const A& a, const Member& member, double negligible) {
  using T = typename A::value_type;
  const Index i = RowPlace(member).index();
  if constexpr (requires { a.detail_row_size(member, i); }) {
    return scale_of(a.detail_row_size(member, i), negligible);
  } else {
    RowSize size;
    if constexpr (TellsDiagonal<A>)
      size.diagonal = diagonal_of(a, i);
    else
      size.diagonal = row_of(a, member, UnitVector<T>{i});
    if (size.diagonal == 0) size.largest = std::fabs(row_of(a, member, Probe<T>{}));
    return scale_of(size, negligible);
  }
}

/// For an opaque operator, these give the scale of row i as `scales(i, negligible)`.
template <class A>
struct ScalesOfDiagonal {
  A a;
  REFRAIN_FUNCTION InverseScale operator()(Index i, double negligible) const {
    if constexpr (requires { a.detail_row_size(i); })
      return scale_of(a.detail_row_size(i), negligible);
    else
      return inverse_of(std::fabs(static_cast<double>(diagonal_of(a, i))));
  }
};
template <class M>
struct ScalesOfPreconditioner {
  M m;
  REFRAIN_FUNCTION InverseScale operator()(Index i, double) const {
    const double inverse = std::fabs(row_of(m, i, UnitVector<typename M::value_type>{i}));
    return is_finite(inverse) ? InverseScale{inverse, inverse} : InverseScale{};
  }
};
struct NoScales {
  REFRAIN_FUNCTION InverseScale operator()(Index, double) const { return {}; }
};

/// The best of them that the operator and its preconditioner allow. See also <probed_operator.hpp>.
template <class Space, class A, class M>
auto scales_of([[maybe_unused]] const A& a, [[maybe_unused]] const M& m) {
  if constexpr (TellsDiagonal<A>)
    return ScalesOfDiagonal<A>{a};
  else if constexpr (DiagonalOperator<M, Space>)
    return ScalesOfPreconditioner<M>{m};
  else
    return NoScales{};
}

}  // namespace refrain::detail
