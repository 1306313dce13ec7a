#pragma once

// The steps of a particle swarm: a whole run, and the two halves of a round for `ask` and `tell`.

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/swarm/detail/method.hpp>
#include <refrain/core/program/detail/unread_failure.hpp>
#include <refrain/core/program/steps.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/scalar.hpp>

namespace refrain::detail::swarm {

/// An objective as the kernels of this memory can call it.
template <class F, class Memory>
using Callable = std::conditional_t<Memory::host_accessible, OnHost<F>, F>;

template <class Memory, class F>
Callable<F, Memory> callable(const F& objective) {
  static_assert(Memory::host_accessible || !std::is_pointer_v<F>,
                "a device cannot call a function through the host's pointer to it; wrap the call "
                "in a REFRAIN_LAMBDA, or use ask and tell");
  return Callable<F, Memory>{objective};
}

/// How particles map to teams: each team has `lanes` threads and takes `group` particles.
struct Formation {
  int lanes;
  int group;

  RowTeams teams(int particles) const { return {(Index{particles} + group - 1) / group, lanes}; }
};

/// `lanes` is the user's request, or 0.
Formation choose_formation(Capacity capacity, int particles, int dimensions, int lanes,
                           bool team_objective);
/// The same for each of a batch of `swarms`.
Formation choose_batch_formation(Capacity capacity, Index swarms, int particles, int dimensions,
                                 int lanes, bool team_objective);

/// A team moves its particle, then evaluates it.
template <class F, class Objective>
struct MoveAndEvaluateByTeam {
  static constexpr Cost cost = cost_around<Objective, Cost::moderate>;
  F swarm;
  Objective objective;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& s, RoundResult& outcome) const {
    const int i = static_cast<int>(team.index());
    const auto x = advance(swarm, team, i, s);
    team.barrier();
    const auto value = static_cast<typename F::value_type>(call_user(objective, team, x));
    if (team.lane() == 0) judge(swarm, i, s, value, outcome);
  }
};

/// A team moves each particle of its group together, which coalesces its loads. Then each thread
/// evaluates one particle.
template <class F, class Objective>
struct MoveAndEvaluateByThread {
  static constexpr Cost cost = cost_around<Objective, Cost::moderate>;
  F swarm;
  Objective objective;
  int group;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& s, RoundResult& outcome) const {
    const int begin = static_cast<int>(team.index()) * group;
    const int end = swarm.count - begin < group ? swarm.count : begin + group;
    for (int i = begin; i < end; ++i) advance(swarm, team, i, s);
    team.barrier();
    RoundResult mine = FindLeader::identity();
    team.for_each(begin, end, [&, this](int i) {
      const auto x = swarm.position(i, s);
      judge(swarm, i, s, static_cast<typename F::value_type>(call_user(objective, x)), mine);
    });
    if (group > 1)
      mine = team.reduce(team.size(), FindLeader{},
                         [own = mine](int, RoundResult& all) { all = own; });
    outcome = FindLeader::join(outcome, mine);
  }
};

struct EndRound : OfState<&State::count> {};
struct RoundDue : OfState<&State::round_due> {};
struct Reviewing : OfState<&State::reviewing> {};
struct EndReview : OfState<&State::end_review> {};

/// Publishes the end of a slice: the leader's position, the report and the last of the history.
template <class F, class Memory, class T = typename F::value_type>
struct Publish {
  static constexpr Cost cost = Cost::light;
  F swarm;
  View<T*, Memory> position;
  Scalar<SwarmReport, Memory> report;
  UnreadCell<SwarmProgress, Memory> unread;
  Index particles;

  REFRAIN_FUNCTION void operator()(Index d, const State& s) const {
    position(d) = swarm.leading_position(s)[d];
    if (d > 0) return;
    swarm.note_best(s);
    SwarmReport& totals = report();
    totals.last = s.progress(particles);
    totals.runs += totals.last.status != SwarmStatus::running ? 1 : 0;
    if (totals.last.status != SwarmStatus::no_finite_value) return;
    ++totals.failures;
    if (s.enqueued()) unread.post(totals.last, true);
  }
};

/// The rounds of one slice. `together` says that the objective takes a team, and the steps
/// `exchange` come before each move.
template <bool together, class F, class Messaging, class Objective>
auto rounds(const F& swarm, const Messaging& exchange, Formation formation,
            const Objective& objective) {
  const auto repeat = [&](const auto& body) {
    return repeat_while(RoundDue{}, exchange,
                        reduce_step("move and evaluate", formation.teams(swarm.count), FindLeader{},
                                    body, EndRound{}));
  };
  if constexpr (together)
    return repeat(MoveAndEvaluateByTeam<F, Objective>{swarm, objective});
  else
    return repeat(MoveAndEvaluateByThread<F, Objective>{swarm, objective, formation.group});
}

/// Evaluates a particle's best position again, if the review is of it.
template <class F, class Objective, class T = typename F::value_type>
struct Reevaluate {
  static constexpr Cost cost = cost_around<Objective, Cost::moderate>;
  F swarm;
  Objective objective;

  template <class Member>
  REFRAIN_FUNCTION void operator()(const Member& member, const State& s,
                                   RoundResult& outcome) const {
    const RowPlace place(member);
    const int i = static_cast<int>(place.index());
    if (!s.reviews(swarm.first + i)) return;
    const Position<T> p(swarm.own_position(swarm.own_best(i, s)), swarm.dimensions);
    T value = 0;
    if constexpr (std::integral<Member>) {
      value = static_cast<T>(call_user(objective, p));
    } else {
      value = static_cast<T>(call_user(objective, member, p));
      member.barrier();
    }
    if (place.leads()) swarm.revalue(i, s, value, outcome);
  }
};

/// Brings the bests' values up to date with an objective that may have changed.
template <bool together, class F, class Objective>
auto review(const F& swarm, Formation formation, const Objective& objective) {
  const auto over = [&](const auto& particles) {
    return repeat_while(Reviewing{},
                        reduce_step("review", particles, FindLeader{},
                                    Reevaluate<F, Objective>{swarm, objective}, EndReview{}));
  };
  if constexpr (together)
    return over(formation.teams(swarm.count));
  else
    return over(swarm.count);
}

/// Moves a particle, and copies its position to a row of `asked`.
template <class F, class Memory, class T = typename F::value_type>
struct Ask {
  static constexpr Cost cost = Cost::moderate;
  F swarm;
  View<T**, Memory, LayoutRight> asked;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& s) const {
    const int i = static_cast<int>(team.index());
    const Position<T> x = advance(swarm, team, i, s);
    team.barrier();
    team.for_each(x.size(), [&, this](int d) { asked(i, d) = x(d); });
  }
};

/// Judges a particle by the value that the host gave.
template <class F, class Memory, class T = typename F::value_type>
struct Tell {
  static constexpr Cost cost = Cost::light;
  F swarm;
  View<const T*, Memory> told;

  REFRAIN_FUNCTION void operator()(Index i, const State& s, RoundResult& outcome) const {
    judge(swarm, static_cast<int>(i), s, told(i), outcome);
  }
};

template <class F, class T, class Memory>
auto tell(const F& swarm, const View<T*, Memory>& told) {
  return reduce_step("tell", swarm.count, FindLeader{}, Tell<F, Memory>{swarm, told}, EndRound{});
}

}  // namespace refrain::detail::swarm
