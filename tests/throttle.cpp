#include <doctest/doctest.h>

#include "../backends/openmp/src/cores.hpp"

namespace {

using namespace std::chrono_literals;
using refrain::detail::openmp::Clock, refrain::detail::openmp::Throttle;

/// A machine of 16 cores on a clock of its own, where over `free_cores` threads lose `loss` a step.
struct Machine {
  Throttle throttle;
  Clock::time_point now = Clock::time_point{} + 1h;

  /// Gives the share of the time that was lost.
  double run(Clock::duration length, int free_cores, Clock::duration step, Clock::duration loss) {
    Clock::duration lost{};
    for (const Clock::time_point end = now + length; now < end;) {
      throttle.relax(now, 16);
      now += step;
      if (const int threads = std::min(throttle.limit(), 16); threads > free_cores) {
        lost += loss;
        throttle.note_loss(now += loss, loss, threads);
      }
    }
    return std::chrono::duration<double>(lost) / length;
  }
};

}  // namespace

TEST_CASE("threads give way to other processes, and come back when those have gone") {
  Machine machine;
  CHECK(machine.run(5s, 1, 100us, 4ms) < 0.05);
  CHECK(machine.throttle.limit() <= 2);
  machine.run(2s, 16, 100us, 4ms);
  CHECK(machine.throttle.limit() == Throttle::unlimited);
  CHECK(machine.run(5s, 15, 100us, 4ms) < 0.05);
  CHECK(machine.throttle.limit() >= 8);
}

TEST_CASE("a rare loss of a core costs no thread") {
  Machine machine;
  machine.run(5s, 1, 100ms, 4ms);
  CHECK(machine.throttle.limit() == Throttle::unlimited);
}
