#pragma once

// How many threads to run when the machine is oversubscribed.

#include <chrono>

namespace refrain::detail::openmp {

using Clock = std::chrono::steady_clock;

/// How many threads are worth running, where other processes may want the cores.
///
/// A step ends with its last thread, so one that has lost its core holds up all the others for a
/// time slice. When that keeps happening the threads are halved, and later doubled again to see
/// whether it has stopped.
class Throttle {
 public:
  static constexpr int unlimited = 4096;

  int limit() const { return limit_; }

  /// Notes that a step on `threads` threads has just lost this much by waiting for a core.
  void note_loss(Clock::time_point now, Clock::duration loss, int threads);
  /// Doubles the limit if it has expired, and lifts it once that reaches `cores`.
  void relax(Clock::time_point now, int cores);

 private:
  int limit_ = unlimited;
  /// The losses that the time since has not made up for.
  Clock::duration debt_{};
  Clock::duration pause_{};
  Clock::time_point last_loss_, last_cut_, expiry_;
};

/// How many of `wanted` threads this thread may run now. It is fewer if there are fewer cores,
/// after a fork, or under the Throttle.
int usable_threads(int wanted);
/// Whether other processes have lately kept threads from their cores.
bool oversubscribed();
/// See `Throttle::note_loss`.
void note_loss(Clock::duration loss, int threads);

}  // namespace refrain::detail::openmp
