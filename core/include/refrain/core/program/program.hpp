#pragma once

#include <memory>
#include <string>
#include <utility>

#include <refrain/core/backend/detail/operation.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/program/detail/host_lowering.hpp>
#include <refrain/core/program/detail/step_checks.hpp>
#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/core/program/steps.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/scalar.hpp>

namespace refrain {
namespace detail {

/// Adds a step or a sequence to a tree of Operations, for what need not know their types.
template <class Step>
void describe(const Step& step, Operations& described) {
  using enum Operation::Flow;
  [[maybe_unused]] const auto add = [&](std::string_view kind, Operation::Flow flow,
                                        const auto& steps) {
    const auto parts = std::make_shared<Operations>();
    describe(steps, *parts);
    described.push_back({.kind = kind, .flow = flow, .parts = parts});
  };
  if constexpr (requires { step.first; }) {
    describe(step.first, described);
    describe(step.rest, described);
  } else if constexpr (requires { step.recording; }) {
    described.push_back(step.recording.detail_recorded().as_operation());
  } else if constexpr (requires { step.members; }) {
    add("independent", side_by_side, step.members);
  } else if constexpr (IsTable<Step>) {
    for (int k = 0; k < step.size(); ++k) describe(step[k], described);
  } else if constexpr (requires { step.condition; }) {
    add(Step::kind, Step::kind == "if" ? conditional : repeated, step.body);
  } else if constexpr (requires { step.label; }) {
    described.push_back({Step::kind, std::string(step.label.text())});
  }
}

template <class Space, class State, class Program>
concept LowersPrograms = requires(const Space& space, State* state, const Program& program) {
  space.launch_program(state, program);
};

template <class Space, class State, class Program>
void launch_at(const Space& space, State* state, const Program& program) {
  if constexpr (LowersPrograms<Space, State, Program>)
    space.launch_program(state, program);
  else
    drive_from_host(space, state, program);
}

template <class Space, class State, class Program>
void launch_program(const Space& space, const Scalar<State, typename Space::Memory>& state,
                    const Program& program) {
  const ProfiledRange range(space.queue(), state.label());
  launch_at(space, state.detail_address(), program);
}

template <class Space, class State, class Program>
Plan plan_program(const Space& space, State* state, const Program& program) {
  if constexpr (LowersPrograms<Space, State, Program>)
    return space.plan_program(state, program);
  else if constexpr (Program::outline.has_recording)
    return {"host", "this backend has no lowering for a program that holds a recording"};
  else
    return {"host", "this backend has no lowering of its own"};
}

/// Throws unless the steps suit the State and the space.
template <class State, class Space, class Program>
void check_program(const Space& space, std::string_view operation, const Program& program) {
  inspect(program, CheckStep<typename Space::Team, State>{});
  std::vector<const Recorded*> recordings;
  inspect_recordings(program, [&](const Recorded& recorded) {
    if (&recorded.queue() != &space.queue())
      fail(operation, recorded.label(),
           "this step was recorded on another queue; record it on the program's space");
    recordings.push_back(&recorded);
  });
  if (!recordings.empty()) Recorded::require_repeatable(recordings);
}

/// The operation that a run records, less its `enqueue`.
template <class Space, class Program>
Operation describe_run(const Space& space, std::string_view kind, std::string_view label,
                       const void* state, const Plan& plan, const Program& program) {
  const auto parts = std::make_shared<Operations>();
  describe(program, *parts);
  return {.kind = kind,
          .label = std::string(label),
          .abandon = abandon_handler(space),
          .host_driven = plan.host_driven,
          .workspace = state,
          .note = summary(plan),
          .parts = parts};
}

}  // namespace detail

/// Says how `run` would execute the program, and why, without running it. It throws if the space's
/// options force a lowering that cannot take the program.
template <ExecutionSpace Space, class State, Step Program>
Plan plan(const Space& space, const Scalar<State, typename Space::Memory>& state,
          const Program& program) {
  const detail::Turn turn(space.queue(), "plan", state.label());
  return detail::plan_program(space, state.detail_address(), sequence(program));
}

/// Runs a program, whose loops and branches a device can then run without the host. It starts from
/// the value of `state`, and leaves the final State there. It can be recorded. It may wait, except
/// on CudaGraph if the program has no host task.
///
/// A backend with `launch_program(state, program)` and `plan_program(state, program)` lowers the
/// program in its own way.
template <ExecutionSpace Space, class State, Step Program>
void run(const Space& space, const Scalar<State, typename Space::Memory>& state,
         const Program& program) {
  const detail::SequenceOf<Program> steps = sequence(program);
  detail::before_collective(space, [&] {
    detail::check_same_queue(space.queue(), "run", state);
    detail::check_program<State>(space, "run", steps);
  });
  const detail::Turn turn(space.queue(), "run", state.label());
  if (detail::Recorder* recorder = turn.recorder()) {
    State* const home = state.detail_address();
    detail::Operation operation = detail::describe_run(
        space, "run", state.label(), home, detail::plan_program(space, home, steps), steps);
    operation.enqueue = [space, state, steps] { detail::launch_program(space, state, steps); };
    recorder->add(std::move(operation));
  } else {
    detail::launch_program(space, state, steps);
  }
}

}  // namespace refrain
