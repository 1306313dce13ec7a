#pragma once

// Gives a readable compile error for a step that does not fit its State, before a backend
// instantiates it.

#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>

namespace refrain::detail {

/// Checks each step of a program. It also throws if a body's parameter is too narrow for its
/// indices.
template <class Team, class State>
struct CheckStep {
  template <class D, class Body>
  void operator()(const ForStep<D, Body>& step) const {
    check_length<D>();
    static_assert(
        takes_state<Team, ForStep<D, Body>, State> || body_takes<Team, ForStep<D, Body>>(),
        "a for_step body takes an Index for each dimension, or a const Space::Team&, "
        "and then a const State& or nothing");
    constexpr bool with_state = takes_state<Team, ForStep<D, Body>, State>;
    if constexpr (!requires { step.body.template detail_check<>({}, step.domain); })
      check_body<with_state, Body>(step);
    else if constexpr (with_state)  // it stands for a user's body, and checks that
      step.body.template detail_check<State>(step.label.text(), step.domain);
    else
      step.body.template detail_check<>(step.label.text(), step.domain);
  }

  template <class D, class R, class Body, class Update>
  void operator()(const ReduceStep<D, R, Body, Update>& step) const {
    using Step = ReduceStep<D, R, Body, Update>;
    constexpr bool with_state = takes_state<Team, Step, State>;
    check_length<D>();
    static_assert(with_state || body_takes<Team, Step>(),
                  "a reduce_step body takes an Index for each dimension, or a const Space::Team&, "
                  "and then (const State&, value_type&) or (value_type&)");
    static_assert(std::invocable<const Update&, State&, const typename R::value_type&>,
                  "a reduce_step update takes (State&, value_type)");
    static_assert(
        !TakesCopyOfTotal<Body, member_arguments<Bound<D>>() + with_state, typename R::value_type>,
        "a reduce_step body takes its total by reference, and changes it in place");
    static_assert(!TakesCopy<typename Unspread<Update>::Type, 0>,
                  "a reduce_step update takes its State by reference, and changes it in place");
    check_body<with_state, Body, typename R::value_type&>(step);
  }

  template <class D, class R, class Body, class Update>
  void operator()(const ScanStep<D, R, Body, Update>& step) const {
    using Value = typename R::value_type;
    check_length<D>();
    if constexpr (is_split_scan<Body>) {
      check_scan_part<decltype(Body::add), true, Value&>(step);
      check_scan_part<decltype(Body::store), false, const Value&>(step);
    } else {
      check_scan_part<Body, true, Value&, bool>(step);
    }
    static_assert(std::invocable<const Update&, State&, const Value&>,
                  "a scan_step update takes (State&, value_type)");
    static_assert(!TakesCopy<Update, 0>,
                  "a scan_step update takes its State by reference, and changes it in place");
  }

  template <class Update>
  void operator()(const UpdateStep<Update>&) const {
    static_assert(std::invocable<const Update&, State&>, "an update_step takes (State&)");
    static_assert(!TakesCopy<Update, 0>,
                  "an update_step takes its State by reference, and changes it in place");
  }

  template <class Other>
  void operator()(const Other& step) const {
    if constexpr (requires { step.condition; })
      static_assert(std::invocable<const decltype(Other::condition)&, const State&>,
                    "a condition takes (const State&)");
  }

 private:
  template <class D>
  static constexpr void check_length() {
    if constexpr (is_up_to<D>)
      static_assert(std::is_invocable_r_v<Index, const decltype(D::length)&, const State&>,
                    "the length given to up_to takes (const State&) and gives an Index");
  }

  template <bool with_state, class Body, class... Rest, class Step>
  static void check_body(const Step& step) {
    if constexpr (with_state)
      check_indices<Body, const State&, Rest...>(step.label.text(), bound_of(step.domain));
    else
      check_indices<Body, Rest...>(step.label.text(), bound_of(step.domain));
  }

  template <class Part, bool adds, class... Rest, class Step>
  static void check_scan_part(const Step& step) {
    constexpr bool with_state = std::invocable<const Part&, Index, const State&, Rest...>;
    static_assert(with_state || std::invocable<const Part&, Index, Rest...>,
                  "a scan_step body is a parallel_scan's, and may take a const State& after its "
                  "Index");
    static_assert(!adds || !TakesCopy<Part, 1 + with_state>,
                  "a scan_step body takes its total by reference, and changes it in place");
    check_body<with_state, Part, Rest...>(step);
  }
};

}  // namespace refrain::detail
