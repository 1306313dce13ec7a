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

// A program's steps as a tree of Operations, for what need not know their types.

template <class... Steps>
std::shared_ptr<const Operations> describe_all(const Sequence<Steps...>& steps);

template <class P, class Body>
Operation describe(const ForStep<P, Body>& step) {
  return {"for_step", std::string(step.label.text())};
}
template <class P, class R, class Body, class Update>
Operation describe(const ReduceStep<P, R, Body, Update>& step) {
  return {"reduce_step", std::string(step.label.text())};
}
template <class P, class R, class Body, class Update>
Operation describe(const ScanStep<P, R, Body, Update>& step) {
  return {"scan_step", std::string(step.label.text())};
}
template <class... Steps>
Operation describe(const Independent<Steps...>& group) {
  return {.kind = "independent",
          .flow = Operation::Flow::side_by_side,
          .parts = describe_all(group.members)};
}
template <class Update>
Operation describe(const UpdateStep<Update>& step) {
  return {"update_step", std::string(step.label.text())};
}
inline Operation describe(const RecordingStep& step) {
  return step.recording.detail_recorded().as_operation();
}
template <class Condition, class Body>
Operation describe(const Loop<Condition, Body>& loop) {
  return {.kind = "while", .flow = Operation::Flow::repeated, .parts = describe_all(loop.body)};
}
template <class Condition, class Body>
Operation describe(const Branch<Condition, Body>& branch) {
  return {.kind = "if", .flow = Operation::Flow::conditional, .parts = describe_all(branch.body)};
}

template <class... Steps>
void describe_into(Operations& described, const Sequence<Steps...>& steps) {
  if constexpr (sizeof...(Steps) > 0) {
    described.push_back(describe(steps.first));
    describe_into(described, steps.rest);
  }
}

template <class... Steps>
std::shared_ptr<const Operations> describe_all(const Sequence<Steps...>& steps) {
  Operations described;
  describe_into(described, steps);
  return std::make_shared<const Operations>(std::move(described));
}

template <class Space, class State, class Program>
concept LowersPrograms = requires(const Space& space, State* state, const Program& program) {
  space.launch_program(state, program);
};

template <class Space, class State, class Program>
void launch_program(const Space& space, const Scalar<State, typename Space::Memory>& state,
                    const Program& program) {
  const ProfiledRange range(space.queue(), state.label());
  if constexpr (LowersPrograms<Space, State, Program>)
    space.launch_program(state.detail_address(), program);
  else
    drive_from_host(space, state.detail_address(), program);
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

/// The operation that `run` records, less its `enqueue`.
template <class Space, class State, class Program>
Operation describe_run(const Space& space, const Scalar<State, typename Space::Memory>& state,
                       const Program& program) {
  const Plan plan = plan_program(space, state.detail_address(), program);
  return {.kind = "run",
          .label = std::string(state.label()),
          .abandon = abandonment(space),
          .host_driven = plan.host_driven,
          .workspace = state.detail_address(),
          .note = summary(plan),
          .parts = describe_all(program)};
}

}  // namespace detail

/// Says how `run` would lower the program, without running it. Throws where `run` would refuse.
template <ExecutionSpace Space, class State, Step Program>
Plan plan(const Space& space, const Scalar<State, typename Space::Memory>& state,
          const Program& program) {
  const detail::Turn turn(space.queue(), "plan", state.label());
  return detail::plan_program(space, state.detail_address(), sequence(program));
}

/// Runs a program that starts from the value of `state` and leaves its last State there. It can be
/// recorded. It may wait, except on CudaGraph without host tasks.
///
/// A space with `launch_program(state, program)` and `plan_program(state, program)` lowers the
/// program in its own way.
template <ExecutionSpace Space, class State, Step Program>
void run(const Space& space, const Scalar<State, typename Space::Memory>& state,
         const Program& program) {
  const detail::SequenceOf<Program> steps = sequence(program);
  detail::before_collective(space, [&] {
    detail::check_same_queue(space.queue(), "run", state);
    detail::inspect(steps, detail::CheckStep<typename Space::Team, State>{});
    detail::inspect_recordings(steps, [&](const detail::Recorded& recorded) {
      if (&recorded.queue() != &space.queue())
        detail::fail("run", recorded.label(),
                     "this step was recorded on another queue; record it on the program's space");
    });
  });
  const detail::Turn turn(space.queue(), "run", state.label());
  if (detail::Recorder* recorder = turn.recorder()) {
    detail::Operation operation = detail::describe_run(space, state, steps);
    operation.enqueue = [space, state, steps] { detail::launch_program(space, state, steps); };
    recorder->add(std::move(operation));
  } else {
    detail::launch_program(space, state, steps);
  }
}

}  // namespace refrain
