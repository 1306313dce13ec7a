#pragma once

#include <concepts>
#include <string>
#include <utility>

#include <refrain/core/program/detail/serial_lowering.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain {

/// A base for the State of a batch, through which a body learns which problem it works on.
struct InBatch {
  /// The State's index in the batch, from 0, which `run_batch` sets.
  Index problem = 0;
};

namespace detail {

template <class States>
struct NumberProblem {
  static constexpr Cost cost = Cost::light;
  States states;
  REFRAIN_FUNCTION void operator()(Index k) const { static_cast<InBatch&>(states(k)).problem = k; }
};

/// Whether a batch can be a kernel of the host's, with a thread for each problem.
template <class Space>
concept BatchesOnThreads = Space::Memory::host_accessible && !Distributed<Space>;

template <class Space, class State, class Program>
concept LowersBatches = requires(const Space& space, State* states, const Program& program) {
  space.launch_batch(std::string_view{}, states, Index{}, program);
};

/// A Plan whose lowering is "batch", or else has only the reason why it cannot be.
template <class Space, class State, class Program>
Plan plan_side_by_side([[maybe_unused]] const Space& space, [[maybe_unused]] State* states,
                       [[maybe_unused]] Index count, [[maybe_unused]] const Program& program) {
  if constexpr (Program::outline.has_recording) {
    return {{}, "one of its steps is a recording"};
  } else if constexpr (Program::outline.has_workspace) {
    return {{}, "they share the storage of its statements, or of a step that adds to an array"};
  } else if constexpr (LowersBatches<Space, State, Program>) {
    return space.plan_batch(states, count, program);
  } else if constexpr (BatchesOnThreads<Space>) {
    constexpr Index worth_a_thread = 1024;
    if (count < std::min(capacity_of(space).threads, widest_step(program) / worth_a_thread))
      return {{}, "each is wide enough for more threads than there are problems"};
    return {"batch", "a thread for each problem"};
  } else {
    return {{}, Distributed<Space> ? "each spans the ranks" : "this backend has no other way"};
  }
}

template <class Space, class State, class Program>
Plan plan_batch(const Space& space, State* states, Index count, const Program& program) {
  Plan together = plan_side_by_side(space, states, count, program);
  if (!together.lowering.empty()) return together;
  const Plan each = plan_program(space, states, program);
  return {each.lowering,
          "one problem after another, as " + together.reason + "; for each, " + each.reason,
          each.host_driven};
}

template <class Space, class State, class Program>
void launch_batch(const Space& space, const View<State*, typename Space::Memory>& all,
                  const Program& program) {
  const ProfiledRange range(space.queue(), all.label());
  State* const states = ViewAccess::address(all);
  const Index count = all.size();
  if constexpr (std::derived_from<State, InBatch>)
    space.launch_for("number the problems", Extent{count},
                     NumberProblem<View<State*, typename Space::Memory>>{all});
  if (plan_side_by_side(space, states, count, program).lowering.empty()) {
    for (Index k = 0; k < count; ++k) launch_at(space, states + k, program);
  } else if constexpr (!Program::outline.has_recording && !Program::outline.has_workspace) {
    if constexpr (LowersBatches<Space, State, Program>) {
      space.launch_batch(all.label(), states, count, program);
    } else if constexpr (BatchesOnThreads<Space>) {
      const SerialBatch<typename Space::Memory, State, Program> batch{
          states, count, std::min(count, capacity_of(space).threads), program};
      space.launch_for(all.label(), batch.teams(), batch);
    }
  }
}

}  // namespace detail

/// Says how `run_batch` would execute the program, and why, without running it.
template <ExecutionSpace Space, class State, Step Program>
Plan plan(const Space& space, const View<State*, typename Space::Memory>& states,
          const Program& program) {
  const detail::Turn turn(space.queue(), "plan", states.label());
  return detail::plan_batch(space, detail::ViewAccess::address(states), states.size(),
                            sequence(program));
}

/// Runs a program once for each of `states`, side by side where the space can. Each problem runs to
/// its own end, and leaves its final State in the View. No problem may touch what another writes,
/// except through atomics. It can be recorded, and waits only where `run` would. It throws if the
/// program has captured `states`.
///
/// A backend with `plan_batch(states, count, program)` and `launch_batch(label, states, count,
/// program)` runs the problems in its own way.
template <ExecutionSpace Space, class State, Step Program>
void run_batch(const Space& space, const View<State*, typename Space::Memory>& states,
               const Program& program) {
  const detail::SequenceOf<Program> steps = sequence(program);
  detail::before_collective(space, [&] {
    detail::check_program<State>(space, "run_batch", steps);
    if (detail::owns(steps, detail::ViewAccess::owner(states)))
      detail::fail("run_batch", states.label(),
                   "the program has captured its States, which are stale while it runs; a body "
                   "is handed its own, and an update can change that");
  });
  detail::require_same(space, "run_batch", "number of States", states.size());
  if (states.size() == 0) return;
  const detail::Turn turn(space.queue(), "run_batch", states.label());
  if (detail::Recorder* recorder = turn.recorder()) {
    State* const first = detail::ViewAccess::address(states);
    detail::Operation operation =
        detail::describe_run(space, "run_batch", states.label(), first,
                             detail::plan_batch(space, first, states.size(), steps), steps);
    operation.enqueue = [space, states, steps] { detail::launch_batch(space, states, steps); };
    recorder->add(std::move(operation));
  } else {
    detail::launch_batch(space, states, steps);
  }
}

}  // namespace refrain
