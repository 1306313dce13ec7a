#pragma once

// A program is a tree of these types. Backends lower it; users build it with <steps.hpp>.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/graph/recording.hpp>
#include <refrain/core/program/detail/captures.hpp>

namespace refrain::detail {

/// An update with `using Frequency = Seldom` marks its step as large and outside the hot loop, so
/// that backends keep it from raising the register count of the others.
struct Seldom {};
template <class Update>
concept SeldomUpdate = std::same_as<typename Update::Frequency, Seldom>;

/// A compiler barrier for such a step's body. It keeps a GPU from hoisting later loads above it,
/// and so from holding their values in registers through a row of an SpMV.
REFRAIN_FUNCTION inline void load_late() {
#ifdef __CUDA_ARCH__
  asm volatile("" ::: "memory");
#endif
}

template <class Member, class Class>
Class class_of(Member Class::*);

/// The base of a condition or an update that is a member function of the State. A kernel's type
/// cannot name it directly, as nvcc misspells a pointer to a const member function there.
template <auto function>
struct OfState {
  template <class State, class... Total>
  REFRAIN_FUNCTION auto operator()(State& state, const Total&... total) const {
    using Base = decltype(class_of(function));  // with a second base, g++ would warn of aliasing
    std::conditional_t<std::is_const_v<State>, const Base, Base>& base = state;
    return (base.*function)(total...);
  }
};

/// A body of the library's that works in memory of which there is one copy for the whole step, so
/// that two runs of that step cannot overlap.
template <class Body>
concept HasWorkspace = Body::detail_has_workspace;

/// What a step holds, at any depth. A backend chooses its lowering from this at compile time.
struct Outline {
  bool has_loop = false;
  bool has_recording = false;
  bool has_workspace = false;
  /// That of its costliest body.
  Cost cost = Cost::light;
  /// How many kernels it is, at one or two for each step.
  int kernels = 0;
  /// The size of the largest value reduced or scanned.
  std::size_t reduction_bytes = 0;

  friend constexpr Outline operator+(Outline a, Outline b) {
    return {a.has_loop || b.has_loop,
            a.has_recording || b.has_recording,
            a.has_workspace || b.has_workspace,
            std::max(a.cost, b.cost),
            a.kernels + b.kernels,
            std::max(a.reduction_bytes, b.reduction_bytes)};
  }
};

template <class D, class Body>
struct ForStep {
  static constexpr std::string_view kind = "for_step";
  static constexpr Outline outline{
      .has_workspace = HasWorkspace<Body>, .cost = cost_of<Body>, .kernels = 1};
  Label label;
  D domain;
  Body body;
};

template <class Step>
concept IsForStep = Step::kind == "for_step";

/// Whether the step has nothing to do whatever the State, so that it needs no launch or barrier.
template <class D, class Body>
REFRAIN_FUNCTION bool is_void(const ForStep<D, Body>& step) {
  if constexpr (is_up_to<D>)
    return false;  // its length is still checked
  else
    return step.domain.count == 0;
}

template <class D, class R, class Body, class Update>
struct ReduceStep {
  static constexpr std::string_view kind = "reduce_step";
  static constexpr Outline outline{.has_workspace = HasWorkspace<Body>,
                                   .cost = cost_of<Body>,
                                   .kernels = 1,
                                   .reduction_bytes = sizeof(typename R::value_type)};
  Label label;
  D domain;
  R reducer;
  Body body;
  Update update;
};

template <class D, class R, class Body, class Update>
struct ScanStep {
  static constexpr std::string_view kind = "scan_step";
  static constexpr Outline outline{
      .cost = cost_of<Body>, .kernels = 2, .reduction_bytes = sizeof(typename R::value_type)};
  Label label;
  D domain;
  R reducer;
  Body body;
  Update update;
};

/// A ReduceStep or a ScanStep.
template <class Step>
concept YieldsTotal = requires(const Step& step) { step.reducer; };

template <class Update>
struct UpdateStep {
  static constexpr std::string_view kind = "update_step";
  static constexpr Outline outline{.kernels = 1};
  Label label;
  Update update;
};

struct RecordingStep {
  static constexpr Outline outline{.has_recording = true};
  Recording recording;
};

/// Steps in order. None of them is itself a Sequence.
template <class... Steps>
struct Sequence {
  static constexpr Outline outline{};
};
template <class First, class... Rest>
struct Sequence<First, Rest...> {
  static constexpr Outline outline = First::outline + Sequence<Rest...>::outline;
  First first;
  Sequence<Rest...> rest;
};

/// ForSteps of which none touches what another writes.
template <class... Steps>
struct Independent {
  static constexpr Outline outline = Sequence<Steps...>::outline;
  Label label;
  Sequence<Steps...> members;
};

/// A StepTable. A runner with `run_table` may let the steps of a group overlap.
template <class Step>
concept IsTable = requires(const Step& table) { table.detail_ends_group(0); };

template <class Condition, class Body>
struct Loop {
  static constexpr std::string_view kind = "while";
  static constexpr Outline outline = Outline{.has_loop = true} + Body::outline;
  Label label;
  Condition condition;
  Body body;
};

template <class Condition, class Body>
struct Branch {
  static constexpr std::string_view kind = "if";
  static constexpr Outline outline = Body::outline;
  Label label;
  Condition condition;
  Body body;
};

/// Runs a program's control flow: `runner.holds(condition)` decides, and `runner(step)` does each
/// step that is reached. This is the meaning of a program, on the host and in a fused kernel alike.
REFRAIN_DETAIL_EITHER_SIDE
template <class Runner, class Step>
REFRAIN_FUNCTION void walk(Runner& runner, const Step& step) {
  if constexpr (!IsTable<Step>)
    runner(step);
  else if constexpr (requires { runner.run_table(step); })
    runner.run_table(step);
  else
    for (int k = 0; k < step.size(); ++k) runner(step[k]);
}
template <class Runner, class... Steps>
REFRAIN_FUNCTION void walk(Runner& runner, const Sequence<Steps...>& steps) {
  if constexpr (sizeof...(Steps) > 0) {
    walk(runner, steps.first);
    walk(runner, steps.rest);
  }
}
REFRAIN_DETAIL_EITHER_SIDE
template <class Runner, class Condition, class Body>
REFRAIN_FUNCTION void walk(Runner& runner, const Loop<Condition, Body>& loop) {
  while (runner.holds(loop.condition)) walk(runner, loop.body);
}
REFRAIN_DETAIL_EITHER_SIDE
template <class Runner, class Condition, class Body>
REFRAIN_FUNCTION void walk(Runner& runner, const Branch<Condition, Body>& branch) {
  if (runner.holds(branch.condition)) walk(runner, branch.body);
}

/// Calls `visit` once for every step as written, and for every group, table, loop and branch.
template <class Step, class Visit>
void inspect(const Step& step, const Visit& visit) {
  if constexpr (requires { step.first; }) {
    inspect(step.first, visit);
    if constexpr (requires { step.rest.first; }) inspect(step.rest, visit);
  } else {
    visit(step);
    if constexpr (requires { step.condition; }) inspect(step.body, visit);
    if constexpr (requires { step.members; }) inspect(step.members, visit);
    if constexpr (IsTable<Step>)
      for (int k = 0; k < step.size(); ++k) visit(step[k]);
  }
}

/// Whether a member may set the State through its Scalar. They then run in order.
template <class... Steps>
bool may_set_state(const Independent<Steps...>& group, const void* state) {
  bool may = false;  // the group's padding may hold any address
  inspect(group.members, [&](const auto& step) { may = may || may_hold(step.body, state); });
  return may;
}

/// The width of the widest step.
template <class Program>
Index widest_step(const Program& program) {
  Index widest = 0;
  inspect(program, [&](const auto& step) {
    if constexpr (requires { step.domain; })
      widest = std::max(widest, width(bound_of(step.domain)));
  });
  return widest;
}

/// Calls `visit(recorded)` for every recording that is a step.
template <class Program, class Visit>
void inspect_recordings([[maybe_unused]] const Program& program,
                        [[maybe_unused]] const Visit& visit) {
  if constexpr (Program::outline.has_recording)
    inspect(program, [&](const auto& step) {
      if constexpr (requires { step.recording; }) visit(step.recording.detail_recorded());
    });
}

}  // namespace refrain::detail
