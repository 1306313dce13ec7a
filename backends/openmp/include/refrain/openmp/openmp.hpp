#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <refrain/core/backend/detail/sorting.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/openmp/loops.hpp>
#include <refrain/openmp/region.hpp>

namespace refrain::detail::openmp {

/// Walks a program on the primary thread. That thread alone tests the conditions and runs the
/// updates, on the State in place, and it distributes each step's body over the threads.
template <class State>
class RegionRunner {
 public:
  RegionRunner(Region& region, State& state) : region_(region), state_(state) {}

  template <class Condition>
  bool holds(const Condition& condition) const {
    return condition(std::as_const(state_));
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) const {
    if (is_void(step)) return;
    begin(step);
    with_arguments<Team>(step, state_, [&, this](const auto&... seen) {
      for_each(region_, domain_for(step, state_), step.body, seen...);
    });
  }
  template <class... Steps>
  void operator()(const Independent<Steps...>& group) const {
    if (may_set_state(group, &state_)) return walk(*this, group.members);
    begin(group);
    share_all(group.members);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>& step) const {
    begin(step);
    const auto total = with_arguments<Team>(step, state_, [&, this](const auto&... seen) {
      return reduce(region_, domain_for(step, state_), step.reducer, step.body, seen...);
    });
    step.update(state_, total);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ScanStep<P, R, Body, Update>& step) const {
    begin(step);
    const auto total = with_steady_state(state_, [&, this](OwnOrShared<State> seen) {
      return scan(region_, domain_for(step, state_), step.reducer,
                  scan_body<Keeping::references>(step, seen));
    });
    step.update(state_, total);
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) const {
    step.update(state_);
  }

 private:
  template <class Step>
  void begin(const Step& step) const {
    region_.begin_step(Step::outline.cost == Cost::costly ? nullptr : &step, [&, this] {
      Index threads = 0;
      inspect(step, [&, this](const auto& part) {
        if constexpr (requires { part.domain; }) threads += width(domain_for(part, state_));
      });
      return threads;
    });
  }

  /// Each thread does its part of every step, and of the `earlier` ones, before one common barrier.
  template <class... Steps, class... Earlier>
  void share_all(const Sequence<Steps...>& steps, const Earlier&... earlier) const {
    if constexpr (sizeof...(Steps) == 0) {
      region_.share([&](Parts parts) { (earlier(parts), ...); });
    } else {
      with_arguments<Team>(steps.first, state_, [&, this](const auto&... seen) {
        share_all(steps.rest, earlier...,
                  for_work(domain_for(steps.first, state_), steps.first.body, seen...));
      });
    }
  }

  Region& region_;
  State& state_;
};

/// Runs a whole program in one parallel region.
template <class State, class Program>
void run_in_region(Split split, State& state, const Program& program) {
  Region region(split, Program::outline.reduction_bytes);
  const RegionRunner<State> runner(region, state);
  region.stand_by([&] { walk(runner, program); });
}

}  // namespace refrain::detail::openmp

namespace refrain {

/// The execution space that runs kernels on the host's cores, with OpenMP.
///
/// Calls are synchronous: the work has finished when the call returns. Copies of a space share its
/// queue.
class OpenMP {
 public:
  /// The kind of memory in which this space's Views live.
  using Memory = OpenMPMemory;
  /// The team handle that a kernel body over `Teams` receives, like Kokkos's `member_type`.
  using Team = detail::openmp::Team;

  /// Settings for a space with a queue of its own.
  struct Options {
    /// The number of parts into which each kernel is split. Results depend only on this number, not
    /// on how many threads run, which is at most the free cores. 0 takes OpenMP's setting
    /// (`OMP_NUM_THREADS`), and fewer for a small program of light steps.
    int threads = 0;
  };

  /// Makes a space on the default queue, which every `OpenMP{}` shares.
  OpenMP();
  /// Makes a space on a new queue. Throws unless `threads` is between 0 and 4096.
  explicit OpenMP(const Options& options);

  /// The backend's name, for reports and error messages.
  static constexpr std::string_view name() { return "openmp"; }
  /// Reports whether the backend can run on this machine, with the device or the reason why not.
  static Availability available();

  /// Waits for the queued work. Throws while recording.
  void fence() const { detail::fence(*queue_); }

  /// Backend interface: the queue that orders this space's work and owns its memory.
  detail::Queue& queue() const { return *queue_; }
  /// Backend interface: how many threads the space runs at once.
  detail::Capacity capacity() const;

  /// Backend interface: runs a `parallel_for`.
  template <class D, class Body, class... Extra>
  void launch_for(std::string_view, const D& domain, const Body& body,
                  const Extra&... extra) const {
    detail::openmp::Region region(pattern_split(domain.count), 0);
    detail::openmp::for_each(region, domain, body, extra...);
  }

  /// Backend interface: runs a `parallel_reduce`.
  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    detail::openmp::Region region(pattern_split(domain.count), sizeof *result);
    *result = detail::openmp::reduce(region, domain, reducer, body, extra...);
  }

  /// Backend interface: runs a `parallel_scan`.
  template <class D, class R, class Body>
  void launch_scan(std::string_view, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    detail::openmp::Region region(pattern_split(domain.count), sizeof *total);
    const auto all = detail::openmp::scan(region, domain, reducer, body);
    if (total != nullptr) *total = all;
  }

  /// Backend interface: runs a `sort` or `sort_by_key`.
  void launch_sort(const detail::SortJob& job) const;

  /// Backend interface: runs a program in one parallel region. A recording opens regions of its
  /// own, so a program with one takes the `host` lowering.
  template <class State, class Program>
    requires(!Program::outline.has_recording)
  void launch_program(State* state, const Program& program) const {
    detail::openmp::run_in_region(program_split(program), *state, program);
  }

  /// Backend interface: says how `run` would lower a program.
  template <class State, class Program>
  Plan plan_program(State*, const Program& program) const {
    return plan_region(program_split(program));
  }

 private:
  detail::openmp::Split pattern_split(Index count) const;
  detail::openmp::Split program_split(Index width, Cost cost) const;
  template <class Program>
  detail::openmp::Split program_split(const Program& program) const {
    return program_split(detail::widest_step(program), Program::outline.cost);
  }
  static Plan plan_region(detail::openmp::Split split);

  std::shared_ptr<detail::Queue> queue_;
  int threads_ = 0;
};

}  // namespace refrain
