#pragma once

// A method's loop ends only if the method calls `count`. So that one that forgets cannot hang a
// GPU, each pass is noted. That is part of an update which the loop has anyway, if it can be, as a
// step of its own would cost a barrier or a kernel.

#include <concepts>

#include <refrain/algorithms/linear/detail/bodies.hpp>
#include <refrain/algorithms/solvers/detail/stopping_rule.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail {

struct NotePass : OfState<&StoppingRule::note_pass> {};

template <class Update>
struct ThenNotePass {
  Update update;

  template <class State, class... Totals>
  REFRAIN_FUNCTION void operator()(State& state, const Totals&... totals) const {
    update(state, totals...);
    NotePass{}(state);
  }
};

template <class Watched>
struct Watchdog {
  /// The step, with each of its loops on the `Watched` condition watched.
  template <class Step>
  static auto in(const Step& step) {
    if constexpr (requires { step.first; })
      return sequence(in(step.first), in(step.rest));
    else if constexpr (requires { requires Step::kind == "while"; })
      return repeat_while(step.condition, body_of(step));
    else if constexpr (requires { requires Step::kind == "if" && Step::outline.has_loop; })
      return run_if(step.condition, in(step.body));
    else
      return step;
  }

 private:
  template <class Condition, class Body>
  static auto body_of(const Loop<Condition, Body>& loop) {
    if constexpr (!std::same_as<Condition, Watched>)
      return in(loop.body);
    else if constexpr (Body::outline.has_loop)
      return noting(in(loop.body));
    else
      return noting(loop.body);
  }

  template <class D, class R, class Body, class S, unsigned twins>
  static ReduceStep<D, R, Body, ThenNotePass<algebra::Conclude<S, twins>>> folded_into(
      const ReduceStep<D, R, Body, algebra::Conclude<S, twins>>& step) {
    return {step.label, step.domain, step.reducer, step.body, {step.update}};
  }

  template <class Steps>
  static auto noting(const Steps& steps) {
    if constexpr (requires { folded_into(steps.first); })
      return sequence(folded_into(steps.first), steps.rest);
    else if constexpr (requires { steps.first; })
      return sequence(steps.first, noting(steps.rest));
    else
      return update_step("watchdog", NotePass{});
  }
};

}  // namespace refrain::detail
