#pragma once

// A batch on the host, where a problem has one thread.

#include <algorithm>
#include <utility>

#include <refrain/core/host_loops.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail {

/// Runs a program on a team of one, which has the scratch of any step.
template <class Memory, class Team, class State>
class SerialRunner {
 public:
  SerialRunner(const Team& team, State& state) : team_(team), state_(state) {}

  template <class Condition>
  bool holds(const Condition& condition) const {
    return condition(std::as_const(state_));
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) const {
    with_domain(step, [&, this](const auto& domain, const auto&... seen) {
      if constexpr (OfTeams<Bound<P>>)
        for_teams(domain.count, step.body, seen...);
      else
        for_members<typename Memory::Layout>(domain, 0, domain.count, step.body, seen...);
    });
  }
  template <class... Steps>
  void operator()(const Independent<Steps...>& group) const {
    walk(*this, group.members);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>& step) const {
    typename R::value_type total = step.reducer.identity();
    with_domain(step, [&, this](const auto& domain, const auto&... seen) {
      if constexpr (OfTeams<Bound<P>>)
        for_teams(domain.count, step.body, seen..., total);
      else
        total = reduce_members<typename Memory::Layout>(domain, 0, domain.count, step.reducer,
                                                        step.body, seen...);
    });
    step.update(state_, std::as_const(total));
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ScanStep<P, R, Body, Update>& step) const {
    const auto domain = domain_for(step, state_);
    const auto& body = scan_body<Keeping::references>(step, state_);
    typename R::value_type total = step.reducer.identity();
    for (Index k = 0; k < domain.count; ++k) body(domain.first + k, total, true);
    step.update(state_, std::as_const(total));
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) const {
    step.update(state_);
  }

 private:
  /// Calls `loop(domain)`, with the State after that if the step's body takes it.
  template <class Step, class Loop>
  void with_domain(const Step& step, const Loop& loop) const {
    if constexpr (takes_state<Team, Step, State>)
      loop(domain_for(step, state_), OwnOrShared<State>(state_));
    else
      loop(domain_for(step, state_));
  }

  template <class Body, class... Rest>
  void for_teams(Index count, const Body& body, Rest&... rest) const {
    for (Index i = 0; i < count; ++i) body(detail_moved_to(team_, i), rest...);
  }

  const Team& team_;
  State& state_;
};

/// The body of a kernel whose teams divide a batch among them. Neighbouring problems often cost
/// about the same, so the distribution is block-cyclic, with blocks that keep the teams' cache
/// lines apart.
template <class Memory, class State, class Program>
struct SerialBatch {
  State* states;
  Index count, workers;
  Program program;

  Teams teams() const {
    Teams all(workers, 1);
    inspect(program, [&](const auto& step) {
      if constexpr (requires { bound_of(step.domain).scratch_bytes; })
        all.scratch_bytes = std::max(all.scratch_bytes, bound_of(step.domain).scratch_bytes);
    });
    return all;
  }

  template <class Team>
  void operator()(const Team& team) const {
    const Index run = std::clamp<Index>(count / (16 * workers), 1, 16);
    for (Index first = team.index() * run; first < count; first += workers * run) {
      for (Index k = first; k < std::min(first + run, count); ++k) {
        const SerialRunner<Memory, Team, State> runner(team, states[k]);
        walk(runner, program);
      }
    }
  }
};

}  // namespace refrain::detail
