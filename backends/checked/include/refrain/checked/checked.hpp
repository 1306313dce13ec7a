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

/// One host thread with a GPU's bad habits, for testing code without a GPU. It has memory of its
/// own, puts work off until a wait, shuffles the indices, gives a team real lanes, and checks
/// bounds. What a kernel does wrong is thrown by the next wait, and the work between is dropped.
/// If nothing waits, the work runs when the program ends, and an error in it fails the program.
class Checked {
 public:
  /// Where its Views live, and what a body over Teams is handed.
  using Memory = CheckedMemory;
  using Team = detail::checked::Team;

  /// What a new queue is made from.
  struct Options {
    /// Whether each kernel is run again from the same start, to find races, a dependence on order
    /// and pointers to host memory. What a kernel prints then appears more than once.
    bool trials = true;
  };

  /// The default queue.
  Checked();
  /// A new queue.
  explicit Checked(const Options& options);

  /// The backend's name.
  static constexpr std::string_view name() { return "checked"; }
  /// Whether it can run here, and on what or why not.
  static Availability available() { return {true, "one thread, which checks each kernel"}; }

  /// Runs the queued work, and throws what went wrong in it. Throws while recording.
  void fence() const { detail::fence(*queue_); }

  // For core to call; see ExecutionSpace.

  detail::Queue& queue() const { return *queue_; }

  /// Small work gets lanes, so that the library's own code for them is checked too.
  static detail::Capacity capacity() { return {.lanes = 4, .threads = 256}; }

  template <class D, class Body, class... Extra>
  void launch_for(std::string_view label, const D& domain, const Body& body,
                  const Extra&... extra) const {
    launch<detail::checked::ForJob<D, Body, Extra...>>(label, domain, body, extra...);
  }

  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view label, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    launch<detail::checked::ReduceJob<D, R, Body, Extra...>>(label, domain, reducer, body, result,
                                                             extra...);
  }

  template <class D, class R, class Body>
  void launch_scan(std::string_view label, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    launch<detail::checked::ScanJob<R, Body>>(label, detail::Span{domain.first, domain.count},
                                              reducer, body, total);
  }

  void launch_sort(const detail::SortJob& job) const;

  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    detail::checked::TryingRunner runner(*this, state);
    walk(runner, program);
    runner.write_back();
  }

  template <class State, class Program>
  Plan plan_program(State*, const Program&) const {
    return {"host", "the host walks the steps, and checks each"};
  }

  /// The first problem is checked step by step. The others are the indices of one kernel, whose
  /// trials show if they touch each other's data.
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
