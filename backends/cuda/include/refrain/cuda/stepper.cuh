#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <vector>

#include <refrain/core/program/detail/captures.hpp>
#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda/step_kernels.cuh>

namespace refrain::detail::cuda {

/// Stands where only a test is to be launched.
struct NoStep {};

template <class Step>
bool suits_tiles(const Step&) {
  return false;
}
template <OfPoints D, class Body>
bool suits_tiles(const ForStep<D, Body>& step) {
  return Tiles<D>::suit(step.domain);
}

/// Whether a step is so large that it should be launched as a `parallel_for` is. A guard would
/// delay each of its blocks.
template <class Step>
bool wants_many_waves([[maybe_unused]] const Step& step) {
  if constexpr (IsForStep<Step>)
    if constexpr (!is_up_to<decltype(step.domain)> && Step::outline.cost >= Cost::unknown)
      if (width(step.domain) >= long_step) return true;
  return suits_tiles(step);
}

template <class D>
bool has_scratch([[maybe_unused]] const D& domain) {
  if constexpr (OfTeams<D>)
    return scratch_bytes_of(domain) > 0;
  else
    return false;
}

/// Queues the kernels of one step, `depth` guards deep, and of the Test that comes `next`.
template <class State>
class StepLauncher {
 public:
  StepLauncher(DeviceQueue& queue, State* state, std::vector<StepNeeds>* survey)
      : queue_(queue), state_(state), outer_scratch_(queue.scratch()), survey_(survey) {}

  bool surveying() const { return survey_ != nullptr; }

  template <class P, class Body, class Next>
  void operator()(const ForStep<P, Body>& step, int depth, Next next) const {
    if (is_void(step)) return (*this)(NoStep{}, depth, next);
    if constexpr (OfPoints<P>) {
      if (depth == 0 && !surveying() && suits_tiles(step)) {
        const Tiles<P> cut(step.domain);
        queue_.launch(step.label.text(), tile_step_kernel<State, P, Body>, tile_shape(cut), cut,
                      prepare(step, depth).seen, step.body, outer_scratch_.alarm);
        return (*this)(NoStep{}, depth, next);
      }
    }
    if constexpr (!std::same_as<Next, NoTest>)  // the body may set the State through its Scalar
      next.reads_memory = next.reads_memory || may_hold(step.body, state_);
    launch_grid(for_step_kernel<State, Next, P, Body>, step, depth, next);
  }

  template <class... Steps, class Next>
  void operator()(const Independent<Steps...>& group, int depth, const Next& next) const {
    const auto member = [&, this](std::size_t wanted) {
      std::size_t k = 0;
      inspect(group.members, [&, this](const auto& step) {
        if (k++ == wanted) (*this)(step, depth, NoTest{});
      });
    };
    if (surveying() || may_set_state(group, state_))
      for (std::size_t k = 0; k < sizeof...(Steps); ++k) member(k);
    else
      queue_.run_branches(sizeof...(Steps), member);
    (*this)(NoStep{}, depth, next);
  }

  template <IsTable Table, class Next>
  void operator()(const Table& table, int depth, const Next& next) const {
    for (int k = 0; k < table.size(); ++k) (*this)(table[k], depth, NoTest{});
    (*this)(NoStep{}, depth, next);
  }

  template <class P, class R, class Body, class Update, class Next>
  void operator()(const ReduceStep<P, R, Body, Update>& step, int depth, const Next& next) const {
    using Step = ReduceStep<P, R, Body, Update>;
    if constexpr (cost_of<Body> == Cost::moderate)
      launch_grid(moderate_reduce_step_kernel<State, Next, Step>, step, depth, next);
    else
      launch_grid(reduce_step_kernel<State, Next, Step>, step, depth, next);
  }

  template <class P, class R, class Body, class Update, class Next>
  void operator()(const ScanStep<P, R, Body, Update>& step, int depth, const Next& next) const {
    using Value = typename R::value_type;
    if (surveying()) return;
    const StepContext<State> context = prepare(step, depth);
    auto* total = reinterpret_cast<Value*>(context.scratch.partials);
    for_scan_launches<Value, Body>(
        bound_of(step.domain).count, [&, this](const LaunchShape& shape, Index done, Index) {
          queue_.launch(step.label.text(), scan_step_kernel<State, P, R, Body, Update>, shape,
                        context, step, done, total);
        });
    launch_update(step.label.text(), WithTotal<Update, Value>{step.update, total}, depth, next);
  }

  template <class Update, class Next>
  void operator()(const UpdateStep<Update>& step, int depth, const Next& next) const {
    launch_update(step.label.text(), step.update, depth, next);
  }

  template <class Next>
  void operator()(NoStep, [[maybe_unused]] int depth, [[maybe_unused]] const Next& next) const {
    if constexpr (!std::same_as<Next, NoTest>) launch_update("condition", NoUpdate{}, depth, next);
  }

 private:
  static constexpr LaunchShape one_thread{.overlapped = true};

  /// A branch of a graph has scratch memory of its own, but obeys the guard of the program around
  /// it.
  StepContext<State> context_at(int depth) const {
    StepContext<State> context{state_, state_, queue_.scratch(), depth};
    context.scratch.guard = outer_scratch_.guard;
    context.scratch.alarm.halted = outer_scratch_.alarm.halted;
    return context;
  }

  /// Queues what must come before a step's kernel, as its body may change it: a copy of the State,
  /// and a length that reads memory.
  template <class Step>
  StepContext<State> prepare(const Step& step, int depth) const {
    StepContext<State> context = context_at(depth);
    if (may_hold(step.body, state_))
      context.seen =
          static_cast<const State*>(queue_.snapshot(step.label.text(), state_, sizeof(State)));
    if constexpr (is_up_to<decltype(step.domain)>) {
      context.measured = queue_.reaches_memory(step.domain.length);
      if (context.measured)
        queue_.launch(step.label.text(), length_kernel<State, decltype(step.domain.length)>,
                      one_thread, context, step.domain.length);
    }
    return context;
  }

  template <class Update, class Next>
  void launch_update(std::string_view label, const Update& update, int depth,
                     const Next& next) const {
    if (!surveying())
      queue_.launch(label, update_step_kernel<State, Next, Update>, one_thread, context_at(depth),
                    next, update);
  }

  template <class Kernel, class Step, class Next>
  void launch_grid(Kernel kernel, const Step& step, int depth, const Next& next) const {
    const Waves waves = depth == 0 && wants_many_waves(step) ? Waves::many : Waves::one;
    const GridRequest request{queue_, step.label.text(),  DeviceQueue::address_of(kernel),
                              waves,  Step::outline.cost, Step::outline.reduction_bytes};
    const auto& domain = bound_of(step.domain);
    if (!surveying()) {
      LaunchShape shape = grid_for(request, domain);
      if (!has_scratch(domain)) shape = packed(request, shape, threads_for(domain));
      queue_.launch(request.label, kernel, shape, prepare(step, depth), next, step);
    } else if constexpr (!requires { requires SeldomUpdate<decltype(Step::update)>; }) {
      survey_->push_back(needs_of(request, threads_for(domain), is_up_to<decltype(step.domain)>));
    }
  }

  DeviceQueue& queue_;
  State* state_;
  Scratch outer_scratch_;
  std::vector<StepNeeds>* survey_;
};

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
