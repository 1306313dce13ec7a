#pragma once

// A batch of systems is stored as one, whose matrix is block-diagonal, and a method derives its
// steps for that. Each step is then cut down to the rows of the system whose State it is handed.

#include <concepts>

#include <refrain/core/program/batch.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail {

/// A method's State for one system of a batch.
template <class State>
struct SystemState : State, InBatch {
  /// The system's first row in the block-diagonal matrix, whose rows fit an `int`.
  int detail_first_row = 0;
};

struct FindFirstRow {
  int rows;

  template <class State>
  REFRAIN_FUNCTION void operator()(State& s) const {
    s.detail_first_row = static_cast<int>(s.problem) * rows;
  }
};

template <class Body>
struct OverOwnRows {
  static constexpr Cost cost = cost_of<Body>;
  Body body;

  template <class Member, class State, class... Total>
  REFRAIN_FUNCTION void operator()(const Member& row, const State& s, Total&... total) const {
    if constexpr (std::integral<Member>)
      call(Index{static_cast<int>(row) + s.detail_first_row}, s, total...);
    else
      call(detail_moved_to(row, static_cast<int>(row.index()) + s.detail_first_row), s, total...);
  }

  template <class Member, class State, class... Total>
  REFRAIN_FUNCTION void call(const Member& row, const State& s, Total&... total) const {
    if constexpr (std::invocable<const Body&, const Member&, const State&, Total&...>)
      body(row, s, total...);
    else
      body(row, total...);
  }
};

/// Turns a step over the rows of all systems into one over those of each.
struct Unstack {
  Index all_rows, rows;

  template <class Step>
  auto operator()(const Step& step) const {
    if constexpr (requires { step.first; })
      return sequence((*this)(step.first), (*this)(step.rest));
    else if constexpr (requires { step.members; })
      return (*this)(step.members);
    else if constexpr (requires { step.reducer; })
      return reduce_step(step.label.text(), policy_of(step), step.reducer, body_of(step),
                         step.update);
    else if constexpr (requires { step.domain; })
      return for_step(step.label.text(), policy_of(step), body_of(step));
    else if constexpr (requires { requires Step::kind == "while"; })
      return repeat_while(step.condition, (*this)(step.body));
    else if constexpr (requires { step.condition; })
      return run_if(step.condition, (*this)(step.body));
    else
      return unchanged(step);
  }

  template <class Step>
  static Step unchanged(const Step& step) {
    static_assert(
        std::same_as<Step, Sequence<>> || requires { step.update; },
        "in a batch, a method's steps cannot be recordings or tables");
    return step;
  }

  template <class Step>
  static OverOwnRows<decltype(Step::body)> body_of(const Step& step) {
    return {step.body};
  }

  template <class Step, class D = decltype(Step::domain)>
  auto policy_of(const Step& step) const {
    static_assert(
        Step::kind != "scan_step" && (std::same_as<D, Extent> || std::same_as<D, RowTeams>),
        "in a batch, a method's steps are loops and reductions over the rows");
    if (step.domain.count != all_rows && step.domain.count != 0)
      fail("a batch of systems", step.label.text(), "this step has ", step.domain.count,
           " indices, and not one for each of the ", all_rows, " rows");
    const Index count = step.domain.count == 0 ? 0 : rows;
    if constexpr (OfTeams<D>)
      return RowTeams{count, step.domain.lanes};
    else
      return count;
  }
};

}  // namespace refrain::detail
