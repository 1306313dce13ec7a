#pragma once

#include <refrain/core/reducers.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail {

/// The sum of `term(k)` for k in [begin, end), shared among a team. It is not unrolled, as the
/// copies would crowd a fused kernel's registers.
template <class Total, class Team, class I, class Term>
REFRAIN_FUNCTION Total team_sum(const Team& team, I begin, I end, const Term& term) {
  const Sharers lanes = detail_sharers(team);
  Total total{};
  REFRAIN_DETAIL_NO_UNROLL
  for (I k = begin + lanes.rank; k < end; k += lanes.count) total = total + term(k);
  return detail_joined(team, Sum<Total>{}, total);
}

}  // namespace refrain::detail
