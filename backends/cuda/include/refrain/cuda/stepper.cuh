#pragma once

#include <algorithm>
#include <vector>

#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/step_launcher.cuh>

namespace refrain::detail::cuda {

/// Queues a program as a kernel per step, for both CUDA backends.
///
/// Steps that hold no loop and no recording are queued ahead under a guard. The rest of the control
/// flow is the driver's, which obeys the last Test: the host on Cuda, conditional nodes on
/// CudaGraph.
template <class State>
class Stepper {
 public:
  /// With a `survey`, nothing is queued, and the needs of the steps' kernels go there.
  Stepper(const HostDriver& driver, State* state, std::vector<StepNeeds>* survey = nullptr)
      : queue_(driver.queue()), driver_(driver), launch_(queue_, state, survey) {}

  template <class Program>
  void run(const Program& program) {
    queue_steps(NoStep{}, program, 0, NoTest{});
  }

 private:
  /// Whether a guard is enough to skip these steps.
  static constexpr bool guardable(Outline outline) {
    return !outline.has_loop && !outline.has_recording;
  }

  /// Asking the driver costs about as much as five idle kernels on CudaGraph and more on Cuda, and
  /// a loop's last batch is half idle on average. Thirty kernels a batch keeps both costs small.
  static constexpr int passes_per_batch(Outline outline) {
    return std::clamp(30 / std::max(outline.kernels, 1), 1, 16);
  }

  Signal open() const { return launch_.surveying() ? Signal{} : driver_.open(); }

  template <class Condition>
  Test<Condition> test(const Condition& condition, int depth, Signal signal) const {
    return {condition, depth, signal, queue_.reaches_memory(condition)};
  }

  /// Queues `held`, then `steps`, then the test `last`. A step is held back until it is known which
  /// test follows it, so that its kernel can do both.
  template <class Held, class... Steps, class Last>
  void queue_steps(const Held& held, const Sequence<Steps...>& steps, int depth, const Last& last) {
    if constexpr (sizeof...(Steps) == 0) {
      launch_(held, depth, last);
    } else if constexpr (
        requires { steps.first.condition; } || requires { steps.first.recording; }) {
      queue_control(held, steps.first, depth);
      queue_steps(NoStep{}, steps.rest, depth, last);
    } else {
      launch_(held, depth, NoTest{});
      queue_steps(steps.first, steps.rest, depth, last);
    }
  }

  template <class Held, class Condition, class Body>
  void queue_control(const Held& held, const Loop<Condition, Body>& loop, int) {
    bool guarded = guardable(Body::outline);
    inspect(loop.body, [&](const auto& step) { guarded = guarded && !wants_many_waves(step); });
    const Signal signal = open();
    launch_(held, 0, test(loop.condition, 1, signal));
    const auto again = test(loop.condition, 1, signal.when_false());
    const auto pass = [&, this] { queue_steps(NoStep{}, loop.body, guarded ? 1 : 0, again); };
    if (launch_.surveying()) return pass();
    driver_.repeat(signal, guarded, [&] {
      for (int k = 0; k < (guarded ? passes_per_batch(Body::outline) : 1); ++k) pass();
    });
  }

  template <class Held, class Condition, class Body>
  void queue_control(const Held& held, const Branch<Condition, Body>& branch, int depth) {
    if constexpr (guardable(Body::outline)) {
      launch_(held, depth, test(branch.condition, depth + 1, {}));
      queue_steps(NoStep{}, branch.body, depth + 1, NoTest{});
    } else {
      const Signal signal = open();
      launch_(held, 0, test(branch.condition, 1, signal));
      if (launch_.surveying()) return run(branch.body);
      driver_.branch(signal, [&, this] { run(branch.body); });
    }
  }

  /// A recording may hold a program that overwrites `live_depth`. No harm comes of it, as all that
  /// is around a recording is unguarded.
  template <class Held>
  void queue_control(const Held& held, const RecordingStep& step, int) {
    launch_(held, 0, NoTest{});
    if (!launch_.surveying()) step.recording.detail_recorded().launch();
  }

  DeviceQueue& queue_;
  const HostDriver& driver_;
  StepLauncher<State> launch_;
};

/// Queues a program under `driver`.
template <class State, class Program>
void launch_steps(const HostDriver& driver, State* state, const Program& program) {
  Stepper<State>(driver, state).run(program);
}

}  // namespace refrain::detail::cuda
