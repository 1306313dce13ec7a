#pragma once

#include <concepts>
#include <string_view>

#include <refrain/core/portability.hpp>

namespace refrain {

/// Runs a body once per team, the lanes of a team sharing one index: a row, a particle, a tile.
struct Teams {
  /// `team_size` is a request. It is 1 on OpenMP, and a power of two up to 32 on CUDA.
  REFRAIN_FUNCTION constexpr Teams(Index team_count, int team_size)
      : count(team_count), lanes(team_size) {}

  Index count;
  int lanes;
};

/// What a kernel runs over: an extent `n`, meaning the indices 0 to n - 1, or Teams.
template <class P>
concept Policy = std::integral<P> || std::same_as<P, Teams>;

namespace detail {

/// An extent, once checked. Backends see only this and Teams.
struct Extent {
  Index count;
};

/// Throws if a policy makes no sense, and gives the form that backends take.
Extent checked(std::string_view operation, std::string_view label, Index count);
Teams checked(std::string_view operation, std::string_view label, Teams teams);

template <Policy P>
using Checked = std::conditional_t<std::integral<P>, Extent, P>;

/// What a body is handed first: an index or a team.
template <class CheckedPolicy, class Space>
using Member =
    std::conditional_t<std::same_as<CheckedPolicy, Teams>, const typename Space::Team&, Index>;

/// How many threads a policy could keep busy, which is all that a backend knows of its cost.
constexpr Index width(Extent extent) { return extent.count; }
constexpr Index width(Teams teams) { return teams.count * teams.lanes; }

}  // namespace detail
}  // namespace refrain
