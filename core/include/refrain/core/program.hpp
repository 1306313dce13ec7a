#pragma once

#include <concepts>
#include <string>
#include <utility>

#include <refrain/core/describe.hpp>
#include <refrain/core/error.hpp>
#include <refrain/core/host_lowering.hpp>
#include <refrain/core/plan.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/scalar.hpp>
#include <refrain/core/signature.hpp>
#include <refrain/core/steps.hpp>

namespace refrain {
namespace detail {

/// Turns a step that does not fit its State into a sentence, before a backend meets it.
template <class Space, class State>
struct CheckSignatures {
  template <class P>
  static constexpr void check_length() {
    if constexpr (is_up_to<P>)
      static_assert(std::is_invocable_r_v<Index, const decltype(P::length)&, const State&>,
                    "the length given to up_to takes (const State&) and gives an Index");
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>&) const {
    check_length<P>();
    static_assert(takes_member<Bound<P>, Space, Body, const State&>(),
                  "a for_step body takes an Index for each dimension, or a const Space::Team&, "
                  "and then a const State&");
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>&) const {
    using Value = typename R::value_type;
    check_length<P>();
    static_assert(takes_member<Bound<P>, Space, Body, const State&, Value&>(),
                  "a reduce_step body takes an Index for each dimension, or a const Space::Team&, "
                  "and then (const State&, value_type&)");
    static_assert(std::invocable<const Update&, State&, const Value&>,
                  "a reduce_step update takes (State&, value_type)");
    static_assert(!TakesCopy<Body, member_arguments<Bound<P>>() + 1>,
                  "a reduce_step body takes its total by reference");
    static_assert(!TakesCopy<Update, 0>, "a reduce_step update takes its State by reference");
  }
  template <class Update>
  void operator()(const UpdateStep<Update>&) const {
    static_assert(std::invocable<const Update&, State&>, "an update_step takes (State&)");
    static_assert(!TakesCopy<Update, 0>, "an update_step takes its State by reference");
  }
  template <class Other>
  void operator()(const Other& step) const {
    if constexpr (requires { step.condition; })
      static_assert(std::invocable<const decltype(Other::condition)&, const State&>,
                    "a condition takes (const State&)");
  }
};

/// Throws if a step's body cannot hold its indices.
template <class State, class Step>
void check_step([[maybe_unused]] const Step& step) {
  if constexpr (requires { step.domain; }) {
    using Body = decltype(step.body);
    const std::string_view label = step.label.text();
    if constexpr (requires { step.reducer; })
      check_indices<Body, const State&, typename decltype(step.reducer)::value_type&>(
          label, bound_of(step.domain));
    else
      check_indices<Body, const State&>(label, bound_of(step.domain));
  }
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
    space.launch_program(state.data(), program);
  else
    drive_from_host(space, state.data(), program);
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
  const Plan plan = plan_program(space, state.data(), program);
  return {.kind = "run",
          .label = std::string(state.label()),
          .abandon = abandonment(space),
          .host_driven = plan.host_driven,
          .workspace = state.data(),
          .note = summary(plan),
          .parts = describe_all(program)};
}

}  // namespace detail

/// Says how `run` would lower the program, without running it. Throws where `run` would refuse.
template <ExecutionSpace Space, class State, Step Program>
Plan plan(const Space& space, const Scalar<State, typename Space::Memory>& state,
          const Program& program) {
  const detail::Turn turn(space.queue(), "plan", state.label());
  return detail::plan_program(space, state.data(), sequence(program));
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
  detail::inspect(steps, detail::CheckSignatures<Space, State>{});
  detail::before_collective(space, [&] {
    detail::check_same_queue(space.queue(), "run", state);
    detail::inspect(steps, [](const auto& step) { detail::check_step<State>(step); });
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
