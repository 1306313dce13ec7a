#pragma once

// In a batch, each round hands the kernels of one swarm the particles of its own problem.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <refrain/algorithms/swarm/detail/kernels.hpp>
#include <refrain/core/program/batch.hpp>

namespace refrain::detail::swarm {

template <class F, class T, class Space>
concept NumberedTeamObjective =
    std::is_invocable_r_v<T, const F&, const typename Space::Team&, const Position<T>&, Index>;

template <class F, class T, class Space>
concept NumberedObjective = NumberedTeamObjective<F, T, Space> ||
                            std::is_invocable_r_v<T, const F&, const Position<T>&, Index>;

struct BatchState : State, InBatch {};

/// The storage of all swarms.
template <class T, class Memory>
struct Swarms {
  using One = Particles<T, Memory, Stacked>;

  One first;
  std::uint64_t seed;
  View<T**, Memory, LayoutRight> histories;

  template <class Space>
  Swarms(const Space& space, Index count, const SwarmOptions<T>& options)
      : first(make_particles(space, options, View<T*, Memory>{}, Stacked{}, count)),
        seed(options.seed),
        histories(
            space, "swarm history", count,
            options.history ? std::min(options.stop.max_iterations, highest<Index> - 1) + 1 : 0) {}

  REFRAIN_FUNCTION One operator[](Index k) const {
    One own = first;
    own.others.before = static_cast<unsigned>(k) * static_cast<unsigned>(first.count);
    own.random = Philox(seed + static_cast<std::uint64_t>(k));
    own.history = View<T*, Memory>(histories.data() + k * histories.extent(1), histories.extent(1));
    return own;
  }
};

/// Calls an objective with its problem's number as the last argument, if it takes one.
template <class F, bool numbered>
struct WithProblem {
  const F& objective;
  Index problem;

  template <class... Arguments>
  REFRAIN_FUNCTION auto operator()(const Arguments&... arguments) const {
    if constexpr (numbered)
      return call_user(objective, arguments..., problem);
    else
      return call_user(objective, arguments...);
  }
};

template <class T, class Space, class F, class Memory = typename Space::Memory>
struct RoundOfProblem {
  static constexpr Cost cost = cost_around<F, Cost::moderate>;
  static constexpr bool numbered = NumberedObjective<F, T, Space>;
  static constexpr bool by_team =
      numbered ? NumberedTeamObjective<F, T, Space> : TeamObjective<F, T, Space>;
  Swarms<T, Memory> swarms;
  Callable<F, Memory> objective;
  int group;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, const BatchState& s,
                                   RoundResult& outcome) const {
    using One = typename Swarms<T, Memory>::One;
    using Own = WithProblem<Callable<F, Memory>, numbered>;
    const Own own{objective, s.problem};
    if constexpr (by_team)
      MoveAndEvaluateByTeam<One, Own>{swarms[s.problem], own}(team, s, outcome);
    else
      MoveAndEvaluateByThread<One, Own>{swarms[s.problem], own, group}(team, s, outcome);
  }
};

/// Copies each leader's position, and ends each history.
template <class T, class Memory>
struct PublishBest {
  static constexpr Cost cost = Cost::light;
  Swarms<T, Memory> swarms;
  View<const BatchState*, Memory> states;
  View<T**, Memory, LayoutRight> positions;

  REFRAIN_FUNCTION void operator()(Index k, Index d) const {
    positions(k, d) = swarms[k].leading_position(states(k))[d];
    if (d == 0) swarms[k].note_best(states(k));
  }
};

}  // namespace refrain::detail::swarm
