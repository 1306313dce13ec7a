#pragma once

// What a ParticleSwarm refuses. Each of these throws, or does nothing.

#include <string>
#include <string_view>

#include <refrain/algorithms/swarm/detail/state.hpp>
#include <refrain/algorithms/swarm/minimize.hpp>

namespace refrain::detail::swarm {

inline constexpr std::string_view name = "ParticleSwarm";
/// Both are counted in 32 bits, with room for a team's stride and a particle's three rows.
inline constexpr int most_particles = 2'000'000'000, most_dimensions = 1'000'000'000;

/// All but the stopping rules. `T` is double or float.
template <class T>
void check_options(const SwarmOptions<T>& options);

void check_stop(const SwarmStop& stop);
/// An enqueued run is one slice.
void check_history_fits(Index iterations, Index longest_slice);
void check_has_result(const State& s);
void check_resumable(const State& s);
void check_told(const State& s, Index particles, Index values);
/// The monitor must have left the swarm alone.
void check_undisturbed(const State& before, const State& after);

/// The error for an enqueued run that found no finite value, when nobody has asked.
std::string describe_unread(const SwarmProgress& progress);

}  // namespace refrain::detail::swarm
