#pragma once

#include <type_traits>
#include <utility>

#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/program/detail/captures.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>

namespace refrain::detail {

/// Runs each step as a plain pattern, and the control flow on the host. It works on the State in
/// place if that is host-accessible. Otherwise it has a copy, which it uploads before and downloads
/// after each step that may use the State's Scalar.
template <class Space, class State>
struct HostRunner {
  static constexpr bool in_place = Space::Memory::host_accessible;

  const Space& space;
  /// Where the Scalar keeps it, or null without one.
  State* home;
  State copy = read_back(space.queue(), home);

  State& state() { return in_place && home != nullptr ? *home : copy; }
  void write_back() const {
    if (!in_place && home != nullptr) space.queue().fill(home, &copy, sizeof(State), 1);
  }

  /// A loop may have no wait of its own to end it at a fault.
  template <class Condition>
  bool holds(const Condition& condition) {
    if (!in_place && space.queue().has_fault()) space.queue().wait();
    return condition(std::as_const(state()));
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) {
    const bool uploaded = upload_state_if(may_hold(step.body, home));
    with_arguments<typename Space::Team>(step, state(), [&, this](const auto&... seen) {
      space.launch_for(step.label.text(), domain_for(step, state()), step.body, snapshot(seen)...);
    });
    if (uploaded) download_state();
  }
  template <class... Steps>
  void operator()(const Independent<Steps...>& group) {
    walk(*this, group.members);
  }
  template <class P, class R, class Body, class Update>
  typename R::value_type total_of(const ReduceStep<P, R, Body, Update>& step) {
    const bool uploaded = upload_state_if(may_hold(step.body, home));
    const auto total =
        with_arguments<typename Space::Team>(step, state(), [&, this](const auto&... seen) {
          return reduce_to_host(space, step.label.text(), domain_for(step, state()), step.reducer,
                                step.body, snapshot(seen)...);
        });
    if (uploaded) download_state();
    return total;
  }
  /// Gives the total of `scan(body)`, which does the step.
  template <class P, class R, class Body, class Update, class Scan>
  typename R::value_type scanned(const ScanStep<P, R, Body, Update>& step, const Scan& scan) {
    const bool uploaded = upload_state_if(may_hold(step.body, home));
    const auto total = scan(scan_body<Keeping::copies>(step, state()));
    if (uploaded) download_state();
    return total;
  }
  template <class P, class R, class Body, class Update>
  typename R::value_type total_of(const ScanStep<P, R, Body, Update>& step) {
    return scanned(step, [&, this](const auto& body) {
      return scan_to_host(space, step.label.text(), domain_for(step, state()), step.reducer, body);
    });
  }
  template <YieldsTotal Step>
  void operator()(const Step& step) {
    const auto total = total_of(step);
    step.update(state(), total);
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) {
    step.update(state());
  }
  void operator()(const RecordingStep& step) {
    const Recorded& recorded = step.recording.detail_recorded();
    const bool uploaded = upload_state_if(recorded.may_know_state());
    recorded.launch();
    if (uploaded) download_state();
  }

 private:
  /// A backend may hand on a reference to what it is given.
  static std::conditional_t<is_large<State>, const State&, State> snapshot(const State& seen) {
    return seen;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the running State
  }
  bool upload_state_if(bool wanted) const {
    if (wanted) write_back();
    return wanted && home != nullptr;
  }
  void download_state() { copy = read_back(space.queue(), home); }
};

/// The default lowering, which works on any space and defines what the others must compute.
template <class Space, class State, class Program>
void drive_from_host(const Space& space, State* state, const Program& program) {
  HostRunner<Space, State> runner{space, state};
  walk(runner, program);
  runner.write_back();
}

}  // namespace refrain::detail
