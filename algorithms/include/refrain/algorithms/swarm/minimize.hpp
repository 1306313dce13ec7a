#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// Whose best position attracts a particle, besides its own.
enum class Topology : std::uint8_t {
  /// The whole swarm's. It converges soonest.
  global,
  /// The better of the particles on either side of it. It explores for longer.
  ring,
};

/// The stopping rules of a swarm. A run stops at the first that is met.
struct SwarmStop {
  /// The most iterations, each of which moves and evaluates every particle. The swarm is also
  /// evaluated once before the first.
  Index max_iterations = 1000;
  /// If set, the run stops once the best value is no greater than this.
  std::optional<double> target = std::nullopt;
  /// If set, the run stops when this many iterations in a row have together gained no more than
  /// `stall_tolerance`.
  std::optional<Index> stall_window = std::nullopt;
  /// The gain in the best value that counts as a stall. It must be 0 without a `stall_window`.
  double stall_tolerance = 0;
};

/// The box that a particle swarm searches, and the swarm's parameters. The default weights are the
/// constriction values of Clerc and Kennedy (2002).
template <std::floating_point T = double>
struct SwarmOptions {
  /// The lower bound of each dimension. Its size is the number of dimensions.
  std::vector<T> lower;
  /// The upper bound of each dimension. Where it equals the lower, the coordinate is fixed.
  std::vector<T> upper;
  /// A starting point in the box, or empty. Particle 0 starts there, so the result is never worse.
  std::vector<T> guess = {};
  /// The number of particles. On a GPU a thousand cost little more than the default.
  Index particles = 64;
  /// The random seed, which gives the same draws on every backend.
  std::uint64_t seed = 0;
  /// Whose best position attracts each particle.
  Topology topology = Topology::global;
  /// When the run ends.
  SwarmStop stop = {};
  /// Whether to keep the best value after each iteration.
  bool history = false;
  /// The fraction of its velocity that a particle keeps in each iteration.
  double inertia = 0.7298;
  /// The attraction to a particle's own best position.
  double cognitive = 1.49618;
  /// The attraction to the best position in its neighbourhood.
  double social = 1.49618;
  /// The longest move along a dimension, as a fraction of the box's width there: above 0 and at
  /// most 1.
  double max_velocity = 0.5;
  /// The team size to request for each particle, or 0 to choose it from the dimensions. Ask for
  /// more if a team objective shares out a longer loop, such as one over data.
  int lanes = 0;
};

/// Why a swarm stopped.
enum class SwarmStatus : std::uint8_t {
  /// The run is not over. A monitor sees this, and `tell` gives it until a rule is met.
  running,
  /// `max_iterations` were used.
  iteration_limit,
  /// The best value has reached `target`.
  target_reached,
  /// The last `stall_window` iterations gained no more than `stall_tolerance`.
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
  /// The number of times that the swarm has moved.
  Index iterations;
  /// The number of calls of the objective.
  Index evaluations;
  /// The evaluations that gave a NaN or an infinity.
  Index failed_evaluations;
};

/// How a run ended, and the best point that it found.
template <std::floating_point T = double>
struct SwarmResult {
  /// Why it stopped, if it has.
  SwarmStatus status;
  /// The objective's value at `position`.
  T value;
  /// The best point found.
  std::vector<T> position;
  /// The number of times that the swarm moved.
  Index iterations;
  /// The number of calls of the objective.
  Index evaluations;
  /// The evaluations that gave a NaN or an infinity.
  Index failed_evaluations;
  /// With `SwarmOptions::history`, entry k is the best value after k iterations. Otherwise it is
  /// empty.
  std::vector<T> history;
};

/// A swarm's last progress and running totals, so that a failure inside a graph does not go unseen.
struct SwarmReport {
  /// The progress as of the latest launch or `tell`.
  SwarmProgress last;
  /// The number of runs that have stopped.
  Index runs;
  /// The number of those that ended as `no_finite_value`.
  Index failures;
};

}  // namespace refrain
