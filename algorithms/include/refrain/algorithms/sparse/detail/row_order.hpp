#pragma once

// With REFRAIN_REPRODUCIBLE a row's entries are added in a GPU's order on every backend. Thread k
// of n takes the entries k, k + n and so on, and then the upper half of the threads is added to the
// lower, until one is left. A backend whose teams reduce in another order emulates that.

#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/linear/reproducible.hpp>

namespace refrain::detail {

/// Emulates, on one thread, a team of `lanes` threads: a power of two up to `most`.
struct EmulatedTeam {
  static constexpr int most = 32;
  int lanes;
};

template <class Total, class I, class Term>
REFRAIN_FUNCTION Total team_sum(const EmulatedTeam& team, I begin, I end, const Term& term) {
  // Threads that have no term would only add zeros.
  Total totals[EmulatedTeam::most];
  int busy = 0;
  I k = begin;
  for (; k < end && busy < team.lanes; ++k) totals[busy++] = Total{} + term(k);
  for (; k < end; ++k) {
    Total& total = totals[(k - begin) & (team.lanes - 1)];
    total = total + term(k);
  }
  for (int half = team.lanes / 2; half > 0; half /= 2)
    for (; busy > half; --busy)
      totals[busy - 1 - half] = totals[busy - 1 - half] + totals[busy - 1];
  return busy > 0 ? totals[0] : Total{};
}

template <class Lanes>
concept JoinsByHalves = Lanes::joins_by_halves;

/// The team to add a row with, in a step that has asked for `lanes`.
template <class Lanes>
REFRAIN_FUNCTION decltype(auto) in_row_order(const BasicTeam<Lanes>& team,
                                             [[maybe_unused]] int lanes) {
  if constexpr (!reproducible || JoinsByHalves<Lanes>)
    return team;
  else
    return EmulatedTeam{lanes};
}

}  // namespace refrain::detail
