#pragma once

#include <utility>

#include <refrain/core/step_types.hpp>
#include <refrain/openmp/loops.hpp>
#include <refrain/openmp/region.hpp>

namespace refrain::detail::openmp {

/// The calling thread's run through a program. It alone tests the conditions and runs the updates,
/// on the State where that lives, and it shares out the bodies.
template <class State>
struct RegionRunner {
  Region& region;
  State& state;

  template <class Condition>
  bool holds(const Condition& condition) const {
    return condition(std::as_const(state));
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) const {
    if (!is_void(step)) for_each(region, domain_for(step, state), step.body, state);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>& step) const {
    const auto total = reduce(region, domain_for(step, state), step.reducer, step.body, state);
    step.update(state, total);
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) const {
    step.update(state);
  }
};

/// Runs a whole program in one parallel region.
template <class State, class Program>
void run_in_region(Split split, State& state, const Program& program) {
  Region region(split, Program::outline.reduction_bytes);
  RegionRunner<State> runner{region, state};
  region.stand_by([&] { walk(runner, program); });
}

}  // namespace refrain::detail::openmp
