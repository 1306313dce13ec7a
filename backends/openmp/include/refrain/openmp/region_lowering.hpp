#pragma once

#include <refrain/core/step_types.hpp>
#include <refrain/openmp/loops.hpp>
#include <refrain/openmp/region.hpp>

namespace refrain::detail::openmp {

/// One thread's run through a program. Every thread keeps its own State and updates it alike, so a
/// step costs one barrier. Bodies get a copy of the State, which their stores cannot alias.
template <class State>
struct RegionRunner {
  Worker& worker;
  State state;

  template <class Condition>
  bool holds(const Condition& condition) const {
    return condition(state);
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) {
    if (is_void(step)) return;
    for_share(worker, domain_for(step, state), step.body, State(state));
    worker.barrier();
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>& step) {
    const auto total =
        reduce_shares(worker, domain_for(step, state), step.reducer, step.body, State(state));
    step.update(state, total);
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) {
    step.update(state);
  }
};

/// Runs a whole program in one parallel region.
template <class State, class Program>
void run_in_region(Split split, State* state, const Program& program) {
  const State first = *state;
  run_region(split, Program::outline.reduction_bytes, [&](Worker& worker) {
    RegionRunner<State> runner{worker, first};
    walk(runner, program);
    if (worker.first_part() == 0) *state = runner.state;
  });
}

}  // namespace refrain::detail::openmp
