#pragma once

#include <refrain/core/captures.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/step_types.hpp>

namespace refrain::detail {

/// Does each step with a plain pattern, keeping the State on the host. A step that may look at the
/// State's Scalar finds it up to date.
template <class Space, class State>
struct HostRunner {
  const Space& space;
  /// Where the Scalar keeps it, or null without one.
  State* home;
  State state = read_back(space.queue(), home);

  void write_back() const {
    if (home != nullptr) space.queue().fill(home, &state, sizeof(State), 1);
  }

  template <class Condition>
  bool holds(const Condition& condition) const {
    return condition(state);
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) const {
    if (may_hold(step.body, home)) write_back();
    space.launch_for(step.label.text(), domain_for(step, state), step.body, state);
  }
  template <class P, class R, class Body, class Update>
  typename R::value_type total_of(const ReduceStep<P, R, Body, Update>& step) const {
    if (may_hold(step.body, home)) write_back();
    return reduce_to_host(space, step.label.text(), domain_for(step, state), step.reducer,
                          step.body, state);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>& step) {
    const auto total = total_of(step);
    step.update(state, total);
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) {
    step.update(state);
  }
  void operator()(const RecordingStep& step) {
    const Recorded& recorded = step.recording.detail_recorded();
    if (recorded.may_know_state()) write_back();
    recorded.launch();
    if (recorded.may_know_state()) state = read_back(space.queue(), home);
  }
};

/// The default lowering, which works on any space and defines what the others must compute.
template <class Space, class State, class Program>
void drive_from_host(const Space& space, State* state, const Program& program) {
  HostRunner<Space, State> runner{space, state};
  walk(runner, program);
  runner.write_back();
}

}  // namespace refrain::detail
