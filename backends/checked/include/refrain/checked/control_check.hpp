#pragma once

// A GPU runs a program's conditions, updates and lengths on the device, so each is also given a dry
// run as a kernel.

#include <algorithm>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include <refrain/checked/pattern_jobs.hpp>
#include <refrain/core/program/detail/host_lowering.hpp>

namespace refrain::detail::checked {

/// Calls a function with copies of its arguments, and drops the outcome.
template <class Function, class... Arguments>
struct DryRun {
  Function function;
  std::tuple<Arguments...> arguments;

  void operator()(Index) const {
    std::tuple<Arguments...> own = arguments;
    if constexpr (std::is_void_v<decltype(std::apply(function, own))>) {
      std::apply(function, own);
    } else {
      [[maybe_unused]] const volatile auto outcome = static_cast<Index>(std::apply(function, own));
    }
    asm volatile("" : : "r"(&own) : "memory");  // or the compiler drops the loads with it
  }
};

/// The `host` lowering, with a dry run of each condition, update and length when it is first
/// reached.
template <class Space, class State>
class CheckingRunner {
 public:
  CheckingRunner(const Space& space, State* state) : host_{space, state} {}

  void write_back() const { host_.write_back(); }

  template <class Condition>
  bool holds(const Condition& condition) {
    dry_run("condition", condition);
    return host_.holds(condition);
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) {
    dry_run_length(step);
    host_(step);
  }
  template <class... Steps>
  void operator()(const Independent<Steps...>& group) {
    std::vector<std::unique_ptr<Job>> jobs;
    inspect(group.members, [&, this](const auto& step) { jobs.push_back(job_for(step)); });
    check_independence(std::move(jobs));
    walk(*this, group.members);
  }
  template <IsTable Table>
  void run_table(const Table& table) {
    for (int first = 0, last = 0; last < table.size(); ++last) {
      if (!table.detail_ends_group(last)) continue;
      std::vector<std::unique_ptr<Job>> jobs;
      for (int k = first; first < last && k <= last; ++k) jobs.push_back(job_for(table[k]));
      if (!jobs.empty()) check_independence(std::move(jobs));
      for (; first <= last; ++first) (*this)(table[first]);
    }
  }
  template <YieldsTotal Step>
  void operator()(const Step& step) {
    dry_run_length(step);
    const auto total = host_.total_of(step);
    dry_run(step.label.text(), step.update, total);
    step.update(host_.state(), total);
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) {
    dry_run(step.label.text(), step.update);
    host_(step);
  }
  void operator()(const RecordingStep& step) { host_(step); }

 private:
  void check_independence(std::vector<std::unique_ptr<Job>> jobs) {
    host_.write_back();  // for a step that has the State's Scalar
    enqueue_independence_check(host_.space.queue(), std::move(jobs), host_.home);
  }

  template <class Step>
  void dry_run_length([[maybe_unused]] const Step& step) {
    if constexpr (is_up_to<decltype(step.domain)>) dry_run(step.label.text(), step.domain.length);
  }

  template <class P, class Body>
  std::unique_ptr<Job> job_for(const ForStep<P, Body>& step) {
    dry_run_length(step);
    return with_arguments<Team>(step, host_.state(), [&, this]<class... Seen>(const Seen&... seen) {
      return std::unique_ptr<Job>(new ForJob<Bound<P>, Body, Seen...>(
          step.label.text(), domain_for(step, host_.state()), step.body, seen...));
    });
  }

  template <class Function, class... Total>
  void dry_run(std::string_view label, const Function& function, const Total&... total) {
    if constexpr (!std::is_empty_v<Function>) {
      if (std::ranges::count(tried_, &function) > 0) return;
      tried_.push_back(&function);
      host_.space.launch_for(
          label, Extent{1}, DryRun<Function, State, Total...>{function, {host_.state(), total...}});
      host_.space.queue().wait();
    }
  }

  HostRunner<Space, State> host_;
  std::vector<const void*> tried_;
};

}  // namespace refrain::detail::checked
