#pragma once

#include <memory>
#include <string_view>

#include <refrain/core/backend/plan.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/openmp/loops.hpp>
#include <refrain/openmp/region_lowering.hpp>

namespace refrain {

/// The host's cores. Work has finished when the call that queued it returns.
class OpenMP {
 public:
  /// Where its Views live, and what a body over Teams is handed.
  using Memory = OpenMPMemory;
  using Team = detail::openmp::Team;

  /// What a new queue is made from.
  struct Options {
    /// How many ways work is split, which alone fixes the rounding; no more threads run than there
    /// are free cores. 0 takes OpenMP's setting, and fewer for a narrow, light program.
    int threads = 0;
  };

  /// The default queue.
  OpenMP();
  /// A new queue.
  explicit OpenMP(const Options& options);

  /// The backend's name.
  static constexpr std::string_view name() { return "openmp"; }
  /// Whether it can run here, and on what or why not.
  static Availability available();

  /// Waits for the queued work. Throws while recording.
  void fence() const { detail::fence(*queue_); }

  // For core to call; see ExecutionSpace.

  detail::Queue& queue() const { return *queue_; }

  template <class D, class Body, class... Extra>
  void launch_for(std::string_view, const D& domain, const Body& body,
                  const Extra&... extra) const {
    detail::openmp::Region region(pattern_split(domain.count), 0);
    detail::openmp::for_each(region, domain, body, extra...);
  }

  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    detail::openmp::Region region(pattern_split(domain.count), sizeof *result);
    *result = detail::openmp::reduce(region, domain, reducer, body, extra...);
  }

  template <class D, class R, class Body>
  void launch_scan(std::string_view, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    detail::openmp::Region region(pattern_split(domain.count), sizeof *total);
    const auto all = detail::openmp::scan(region, domain, reducer, body);
    if (total != nullptr) *total = all;
  }

  /// A recording opens regions of its own, so a program with one takes the default lowering.
  template <class State, class Program>
    requires(!Program::outline.has_recording)
  void launch_program(State* state, const Program& program) const {
    detail::openmp::run_in_region(program_split(program), *state, program);
  }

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
