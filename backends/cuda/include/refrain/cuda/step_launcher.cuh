#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <vector>

#include <refrain/core/program/detail/captures.hpp>
#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/grids.hpp>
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
  if constexpr (is_for_step<Step>)
    if constexpr (!is_up_to<decltype(step.domain)> && Step::outline.cost >= Cost::unknown)
      if (width(step.domain) >= long_step) return true;
  return suits_tiles(step);
}

/// Queues the kernels of one step, `depth` guards deep, and of the Test that comes `next`.
template <class State>
class StepLauncher {
 public:
  StepLauncher(DeviceQueue& queue, State* state, std::vector<StepNeeds>* survey)
      : queue_(queue), state_(state), trunk_(queue.scratch()), survey_(survey) {}

  bool surveying() const { return survey_ != nullptr; }

  template <class P, class Body, class Next>
  void operator()(const ForStep<P, Body>& step, int depth, Next next) const {
    if (is_void(step)) return (*this)(NoStep{}, depth, next);
    if constexpr (OfPoints<P>) {
      if (depth == 0 && !surveying() && suits_tiles(step)) {
        const Tiles<P> cut(step.domain);
        queue_.launch(step.label.text(), tile_step_kernel<State, P, Body>, tile_shape(cut), cut,
                      prepare(step, depth).seen, step.body);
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
    const Place<State> place = prepare(step, depth);
    auto* total = reinterpret_cast<Value*>(place.scratch.partials);
    for_scan_launches<Value, Body>(
        bound_of(step.domain).count, [&, this](const LaunchShape& shape, Index done, Index) {
          queue_.launch(step.label.text(), scan_step_kernel<State, P, R, Body, Update>, shape,
                        place, step, done, total);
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

  /// A branch of a graph has scratch memory of its own, but obeys the trunk's guard.
  Place<State> place_at(int depth) const {
    Place<State> place{state_, state_, queue_.scratch(), depth};
    place.scratch.guard = trunk_.guard;
    place.scratch.alarm = trunk_.alarm;
    return place;
  }

  /// Queues what must come before a step's kernel, as its body may change it: a copy of the State,
  /// and a length that reads memory.
  template <class Step>
  Place<State> prepare(const Step& step, int depth) const {
    Place<State> place = place_at(depth);
    if (may_hold(step.body, state_))
      place.seen =
          static_cast<const State*>(queue_.snapshot(step.label.text(), state_, sizeof(State)));
    if constexpr (is_up_to<decltype(step.domain)>) {
      place.measured = queue_.reaches_memory(step.domain.length);
      if (place.measured)
        queue_.launch(step.label.text(), length_kernel<State, decltype(step.domain.length)>,
                      one_thread, place, step.domain.length);
    }
    return place;
  }

  template <class Update, class Next>
  void launch_update(std::string_view label, const Update& update, int depth,
                     const Next& next) const {
    if (!surveying())
      queue_.launch(label, update_step_kernel<State, Next, Update>, one_thread, place_at(depth),
                    next, update);
  }

  template <class Kernel, class Step, class Next>
  void launch_grid(Kernel kernel, const Step& step, int depth, const Next& next) const {
    const Waves waves = depth == 0 && wants_many_waves(step) ? Waves::many : Waves::one;
    const GridRequest request{queue_, step.label.text(),  DeviceQueue::address_of(kernel),
                              waves,  Step::outline.cost, Step::outline.reduction_bytes};
    const auto& domain = bound_of(step.domain);
    if (!surveying())
      queue_.launch(request.label, kernel,
                    packed(request, grid_for(request, domain), threads_for(domain)),
                    prepare(step, depth), next, step);
    else if constexpr (!requires { requires SeldomUpdate<decltype(Step::update)>; })
      survey_->push_back(needs_of(request, threads_for(domain), is_up_to<decltype(step.domain)>));
  }

  DeviceQueue& queue_;
  State* state_;
  Scratch trunk_;
  std::vector<StepNeeds>* survey_;
};

}  // namespace refrain::detail::cuda
