#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>

#include <refrain/core/captures.hpp>
#include <refrain/core/step_types.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/grids.hpp>
#include <refrain/cuda/step_kernels.cuh>

namespace refrain::detail::cuda {

/// Queues a program as a kernel per step, for both CUDA backends.
///
/// Steps that hold no loop and no recording are queued ahead under a guard. The rest of the control
/// flow is the `Driver`'s: the host on Cuda, conditional nodes on CudaGraph. It supplies
/// - `open()`, which makes the `Signal` of a loop or a branch. A default Signal does nothing, and
///   `when_false()` gives one that reports only a failed test;
/// - `repeat(signal, guarded, body)` and `branch(signal, body)`, which obey the last Test.
template <class Driver, class State>
class Stepper {
 public:
  Stepper(DeviceQueue& queue, const Driver& driver, State* state)
      : queue_(queue), driver_(driver), state_(state) {}

  template <class Program>
  void run(const Program& program) {
    queue_steps(Nothing{}, program, 0, NoTest{});
  }

 private:
  using Signal = typename Driver::Signal;

  /// Stands where no step is waiting to be launched.
  struct Nothing {};

  /// Whether a guard is enough to skip these steps.
  static constexpr bool guardable(Outline outline) {
    return !outline.has_loop && !outline.has_recording;
  }

  /// Asking the driver costs about as much as five idle kernels on CudaGraph and more on Cuda, and
  /// a loop's last batch is half idle on average. Thirty kernels a batch keeps both costs small.
  static constexpr int passes_per_batch(Outline outline) {
    return std::clamp(30 / std::max(outline.kernels, 1), 1, 16);
  }

  template <class Condition>
  Test<Condition, Signal> test(const Condition& condition, int depth, Signal signal) const {
    return {condition, depth, signal, queue_.reaches_memory(condition)};
  }

  /// Queues `held`, then `steps`, then the test `last`. A step is held back until it is known which
  /// test follows it, so that its kernel can do both.
  template <class Held, class... Steps, class Last>
  void queue_steps(const Held& held, const Sequence<Steps...>& steps, int depth, const Last& last) {
    if constexpr (sizeof...(Steps) == 0) {
      launch(held, depth, last);
    } else if constexpr (requires { steps.first.label; }) {
      launch(held, depth, NoTest{});
      queue_steps(steps.first, steps.rest, depth, last);
    } else {
      queue_control(held, steps.first, depth);
      queue_steps(Nothing{}, steps.rest, depth, last);
    }
  }

  template <class Held, class Condition, class Body>
  void queue_control(const Held& held, const Loop<Condition, Body>& loop, int) {
    constexpr bool guarded = guardable(Body::outline);
    constexpr int passes = guarded ? passes_per_batch(Body::outline) : 1;
    const Signal signal = driver_.open();
    launch(held, 0, test(loop.condition, 1, signal));
    const auto again = test(loop.condition, 1, signal.when_false());
    driver_.repeat(signal, guarded, [&, this] {
      for (int pass = 0; pass < passes; ++pass)
        queue_steps(Nothing{}, loop.body, guarded ? 1 : 0, again);
    });
  }

  template <class Held, class Condition, class Body>
  void queue_control(const Held& held, const Branch<Condition, Body>& branch, int depth) {
    if constexpr (guardable(Body::outline)) {
      launch(held, depth, test(branch.condition, depth + 1, {}));
      queue_steps(Nothing{}, branch.body, depth + 1, NoTest{});
    } else {
      const Signal signal = driver_.open();
      launch(held, 0, test(branch.condition, 1, signal));
      driver_.branch(signal, [&, this] { run(branch.body); });
    }
  }

  /// A recording may hold a program that overwrites `live_depth`. No harm comes of it, as all that
  /// is around a recording is unguarded.
  template <class Held>
  void queue_control(const Held& held, const RecordingStep& step, int) {
    launch(held, 0, NoTest{});
    step.recording.detail_recorded().launch();
  }

  template <class P, class Body, class Next>
  void launch(const ForStep<P, Body>& step, int depth, Next next) {
    if (is_void(step)) return launch(Nothing{}, depth, next);
    if constexpr (!std::same_as<Next, NoTest>)  // the body may set the State through its Scalar
      next.reads_memory = next.reads_memory || may_hold(step.body, state_);
    const auto kernel = for_step_kernel<State, Next, P, Body>;
    launch(step.label.text(), kernel, wave(kernel, step), depth, next, step, measure(step, depth));
  }
  template <class P, class R, class Body, class Update, class Next>
  void launch(const ReduceStep<P, R, Body, Update>& step, int depth, const Next& next) {
    const auto kernel = reduce_step_kernel<State, Next, P, R, Body, Update>;
    launch(step.label.text(), kernel, wave(kernel, step), depth, next, step, measure(step, depth));
  }
  template <class Update, class Next>
  void launch(const UpdateStep<Update>& step, int depth, const Next& next) {
    launch(step.label.text(), update_step_kernel<State, Next, Update>, {}, depth, next,
           step.update);
  }
  template <class Next>
  void launch(Nothing, [[maybe_unused]] int depth, [[maybe_unused]] const Next& next) {
    if constexpr (!std::same_as<Next, NoTest>)
      launch("condition", update_step_kernel<State, Next, NoUpdate>, {}, depth, next, NoUpdate{});
  }

  /// Finds a step's length ahead of its kernel if it has to, and says so.
  template <class Step>
  bool measure([[maybe_unused]] const Step& step, [[maybe_unused]] int depth) {
    if constexpr (is_up_to<decltype(step.domain)>) {
      if (queue_.reaches_memory(step.domain.length)) {
        launch(step.label.text(), length_kernel<State, decltype(step.domain.length)>, {}, depth,
               NoTest{}, step.domain.length);
        return true;
      }
    }
    return false;
  }

  /// A small reduction takes one block, at up to two cheap indices a thread, to save the blocks'
  /// meeting.
  template <class Kernel, class Step>
  LaunchShape wave(Kernel kernel, const Step& step) {
    constexpr std::size_t bytes = Step::outline.reduction_bytes;
    constexpr int most = std::min(reducing_threads(bytes), largest_step_block);
    const auto& domain = bound_of(step.domain);
    const LaunchShape shape = grid_for(
        {queue_, step.label.text(), DeviceQueue::address_of(kernel), Waves::one, bytes}, domain);
    constexpr Index each = Step::outline.has_costly_body ? 1 : 2;
    if (bytes == 0 || shape.shared_bytes > 0 || threads_for(domain) > each * most) return shape;
    return {.blocks = 1, .threads = std::min(shape.blocks * shape.threads, most)};
  }

  template <class Kernel, class Next, class Work>
  void launch(std::string_view label, Kernel kernel, LaunchShape shape, int depth, const Next& next,
              const Work& work, bool measured = false) {
    shape.overlapped = true;
    queue_.launch(label, kernel, shape, Place<State>{state_, queue_.scratch(), depth, measured},
                  next, work);
  }

  DeviceQueue& queue_;
  Driver driver_;
  State* state_;
};

/// Queues a program under `driver`.
template <class Driver, class State, class Program>
void launch_steps(DeviceQueue& queue, const Driver& driver, State* state, const Program& program) {
  Stepper<Driver, State>(queue, driver, state).run(program);
}

}  // namespace refrain::detail::cuda
