#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <vector>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// Why a swarm stopped.
enum class SwarmStatus : std::uint8_t {
  /// It has not: a monitor sees this, and `tell` gives it until a rule is met.
  running,
  /// The three rules of a SwarmStop, in order.
  iteration_limit,
  target_reached,
  stalled,
  /// A monitor ended the run.
  cancelled,
  /// Every evaluation gave a NaN or an infinity. The value is +infinity, and the position is merely
  /// one in the box.
  no_finite_value,
};

/// The enumerator's name.
std::string_view to_string(SwarmStatus status);

/// How far a run has come. The counts are since it began, over every `resume`.
struct SwarmProgress {
  /// Why it stopped, if it has.
  SwarmStatus status;
  /// The least finite value so far.
  double value;
  /// The moves of the swarm, and the calls of the objective.
  Index iterations;
  Index evaluations;
  /// The evaluations that gave a NaN or an infinity.
  Index failed_evaluations;
};

/// How a run ended, and the best point that it found.
template <std::floating_point T = double>
struct SwarmResult {
  /// Why it stopped, if it has.
  SwarmStatus status;
  /// What the objective gave at `position`.
  T value;
  std::vector<T> position;
  /// The moves of the swarm, and the calls of the objective.
  Index iterations;
  Index evaluations;
  /// The evaluations that gave a NaN or an infinity.
  Index failed_evaluations;
  /// If asked for, entry k is the best value after k iterations.
  std::vector<T> history;
};

/// A swarm's last progress and running totals, so that a failure inside a graph does not go unseen.
struct SwarmReport {
  /// As of the latest launch or `tell`.
  SwarmProgress last;
  /// How often the swarm has stopped, and how often with `no_finite_value`.
  Index runs;
  Index failures;
};

}  // namespace refrain
