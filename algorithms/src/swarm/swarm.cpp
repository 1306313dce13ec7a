#include <algorithm>
#include <bit>

#include <refrain/algorithms/swarm/detail/kernels.hpp>
#include <refrain/algorithms/swarm/detail/state.hpp>

namespace refrain {

std::string_view to_string(SwarmStatus status) {
  switch (status) {
    case SwarmStatus::running: return "running";
    case SwarmStatus::iteration_limit: return "iteration_limit";
    case SwarmStatus::target_reached: return "target_reached";
    case SwarmStatus::stalled: return "stalled";
    case SwarmStatus::cancelled: return "cancelled";
    case SwarmStatus::no_finite_value: return "no_finite_value";
  }
  return "unknown";
}

namespace detail::swarm {

void State::follow(const SwarmStop& stop) {
  check_stop(stop);
  const bool new_tolerance = stop.stall_tolerance != stall_tolerance_;
  limit_ = moves() + std::min(stop.max_iterations, highest<Index> - moves());
  target_ = stop.target.value_or(lowest<double>);
  stall_window_ = stop.stall_window.value_or(highest<Index>);
  stall_tolerance_ = stop.stall_tolerance;
  if (new_tolerance || stalled()) {
    mark_ = leader_.value;
    marked_at_ = moves();
  }
}

void State::begin_slice(Index most) {
  slice_start_ = moves();
  slice_end_ = slice_start_ + std::min(most, iterations_left());
  cancelled_ = enqueued_ = false;
  round_due_ = goes_on();
}

void State::begin_review() {
  round_due_ = leader_.value != no_value;
  review_ = round_due_ ? Review::leader : Review::none;
}

void State::enqueue() {
  begin_slice(iterations_left());
  enqueued_ = true;
}

void State::ask() {
  begin_slice(0);
  round_due_ = false;
  asked_ = true;
}

Formation choose_formation(Capacity capacity, int particles, int dimensions, int lanes,
                           bool team_objective) {
  const auto fitted = [&](int wanted) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(wanted, capacity.lanes))));
  };
  Formation formation{fitted(lanes > 0 ? lanes : dimensions), 1};
  const auto crowded = [&] { return width(formation.teams(particles)) > capacity.threads; };
  // While the device has idle threads, one for each coordinate gives the shortest round. Once it is
  // full, a plain objective would leave most of a team idle, and a team objective wastes threads on
  // its reductions: for 65,536 particles in 32 dimensions on Hopper, teams of 8 were best.
  constexpr int least_threads = 8;
  if (!team_objective)
    while (formation.group < formation.lanes && crowded()) formation.group *= 2;
  else if (lanes == 0)
    while (formation.lanes > least_threads && crowded()) formation.lanes /= 2;
  return formation;
}

// A batch has no grid-wide barrier to shorten, so it counts the device as full sooner. For 1,000
// swarms of 64 particles in 8 dimensions on an H100, teams of four threads with four particles beat
// teams of two, which waste the cache, and of eight, which compute each particle's addresses more
// often.
Formation choose_batch_formation(Capacity capacity, Index swarms, int particles, int dimensions,
                                 int lanes, bool team_objective) {
  capacity.threads = std::max<Index>(capacity.threads / (4 * std::max<Index>(swarms, 1)), 1);
  if (lanes == 0 && !team_objective && capacity.threads < particles)
    lanes = std::min(dimensions, 4);
  return choose_formation(capacity, particles, dimensions, lanes, team_objective);
}

}  // namespace detail::swarm
}  // namespace refrain
