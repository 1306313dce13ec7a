#pragma once

#include <memory>
#include <string_view>

#include <refrain/checked/control_check.hpp>
#include <refrain/checked/pattern_jobs.hpp>
#include <refrain/core/backend/detail/sorting.hpp>
#include <refrain/core/program/detail/serial_lowering.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>

namespace refrain {

/// A debugging execution space that imitates a GPU on one host thread, to find the mistakes that a
/// GPU would expose.
///
/// Host code cannot index its memory. It defers work until a wait, runs indices in a shuffled
/// order, gives teams several threads and vector lanes, and checks bounds. A kernel's error is
/// thrown by the next wait, and the work queued after that kernel is dropped. If nothing waits, the
/// work runs when the program ends, and an error in it fails the program.
class Checked {
 public:
  /// The kind of memory in which this space's Views live.
  using Memory = CheckedMemory;
  /// The team handle that a kernel body over `Teams` receives, like Kokkos's `member_type`.
  using Team = detail::checked::Team;

  /// Settings for a space with a queue of its own.
  struct Options {
    /// Whether to detect races by replay. Each kernel is run again from the same memory, to find
    /// races, a dependence on order and pointers to host memory. What a kernel prints then appears
    /// more than once.
    bool trials = true;
  };

  /// Makes a space on the default queue, which every `Checked{}` shares.
  Checked();
  /// Makes a space on a new queue, whose pending work runs when the last copy of the space is
  /// destroyed.
  explicit Checked(const Options& options);

  /// The backend's name, for reports and error messages.
  static constexpr std::string_view name() { return "checked"; }
  /// Reports whether the backend can run on this machine, with the device or the reason why not.
  static Availability available() { return {true, "one thread, which checks each kernel"}; }

  /// Runs the queued work, and throws what went wrong in it. Throws while recording.
  void fence() const { detail::fence(*queue_); }

  /// Backend interface: the queue that orders this space's work and owns its memory.
  detail::Queue& queue() const { return *queue_; }

  /// Backend interface: how many threads the space imitates. Even small work gets vector lanes, so
  /// that the library's own code for them is checked too.
  static detail::Capacity capacity() { return {.lanes = 4, .threads = 256}; }

  /// Backend interface: runs a `parallel_for`.
  template <class D, class Body, class... Extra>
  void launch_for(std::string_view label, const D& domain, const Body& body,
                  const Extra&... extra) const {
    launch<detail::checked::ForJob<D, Body, Extra...>>(label, domain, body, extra...);
  }

  /// Backend interface: runs a `parallel_reduce`.
  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view label, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    launch<detail::checked::ReduceJob<D, R, Body, Extra...>>(label, domain, reducer, body, result,
                                                             extra...);
  }

  /// Backend interface: runs a `parallel_scan`.
  template <class D, class R, class Body>
  void launch_scan(std::string_view label, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    launch<detail::checked::ScanJob<R, Body>>(label, detail::Span{domain.first, domain.count},
                                              reducer, body, total);
  }

  /// Backend interface: runs a `sort` or `sort_by_key`.
  void launch_sort(const detail::SortJob& job) const;

  /// Backend interface: runs a program for `run`.
  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    detail::checked::CheckingRunner runner(*this, state);
    walk(runner, program);
    runner.write_back();
  }

  /// Backend interface: says how `run` would lower a program.
  template <class State, class Program>
  Plan plan_program(State*, const Program&) const {
    return {"host", "the host walks the steps, and checks each"};
  }

  /// Backend interface: runs a batch. The first problem is checked step by step. The others are the
  /// teams of one kernel, whose replays show if they touch each other's data.
  template <class State, class Program>
  void launch_batch(std::string_view label, State* states, Index count,
                    const Program& program) const {
    using Batch = detail::SerialBatch<Memory, State, Program>;
    using detail::checked::Job;
    const auto job = [&](std::string_view which, Index first, Index problems) {
      const Batch batch{states + first, problems, problems, program};
      return std::unique_ptr<Job>(new detail::checked::ForJob<Teams, Batch>(
          detail::words(label, which), batch.teams(), batch));
    };
    std::vector<std::unique_ptr<Job>> both;
    both.push_back(job("", 0, 1));
    both.push_back(job("", 1, count - 1));
    if (count > 1) detail::checked::enqueue_independence_check(*queue_, std::move(both), nullptr);
    launch_program(states, program);
    detail::checked::enqueue(*queue_, job(", with a problem for each team", 1, count - 1));
  }

  /// Backend interface: says how `run_batch` would lower a batch.
  template <class State, class Program>
  Plan plan_batch(State*, Index, const Program&) const {
    return {"batch", "the problems are checked against each other"};
  }

 private:
  template <class Job, class... Arguments>
  void launch(const Arguments&... arguments) const {
    detail::checked::enqueue(*queue_, std::unique_ptr<detail::checked::Job>(new Job(arguments...)));
  }

  std::shared_ptr<detail::Queue> queue_;
};

}  // namespace refrain
