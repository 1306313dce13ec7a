#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// Whose best position a particle is drawn to, besides its own.
enum class Topology : std::uint8_t {
  /// The whole swarm's. It converges soonest.
  global,
  /// The better of the particles on either side of it. It explores for longer.
  ring,
};

/// When a run stops: at the first of these rules that is met.
struct SwarmStop {
  /// The most moves of the swarm. It is evaluated once before the first.
  Index max_iterations = 1000;
  /// Stop at a value no greater than this.
  std::optional<double> target = std::nullopt;
  /// Stop when this many iterations in a row have together gained no more than `stall_tolerance`.
  std::optional<Index> stall_window = std::nullopt;
  double stall_tolerance = 0;
};

/// The box to search, and the swarm that searches it. The weights' defaults are the constriction
/// values of Clerc and Kennedy (2002).
template <std::floating_point T = double>
struct SwarmOptions {
  /// The bounds of each dimension. Where they are equal the coordinate is fixed.
  std::vector<T> lower;
  std::vector<T> upper;
  /// A point in the box, or empty. Particle 0 starts there, so the result is never worse.
  std::vector<T> guess = {};
  /// On a GPU a thousand cost little more.
  Index particles = 64;
  /// It fixes every draw, on every backend.
  std::uint64_t seed = 0;
  /// Whom a particle hears, and when the run ends.
  Topology topology = Topology::global;
  SwarmStop stop = {};
  /// Whether to keep the best value after each iteration.
  bool history = false;
  /// The share of its velocity that a particle keeps.
  double inertia = 0.7298;
  /// The attraction to a particle's own best position, and to the best that it knows of.
  double cognitive = 1.49618;
  double social = 1.49618;
  /// The longest move along a dimension, as a share of its width.
  double max_velocity = 0.5;
  /// The size of a particle's team, as a request. 0 suits it to the dimensions; ask for more if a
  /// team objective shares out something longer, such as data.
  int lanes = 0;
};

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
