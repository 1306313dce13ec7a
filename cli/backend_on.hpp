#pragma once

// What the commands do on any one space.

#include <refrain/refrain.hpp>

#include "backends.hpp"
#include "clock.hpp"
#include "solve_on.hpp"

namespace refrain::cli {

template <class Space>
Space space_for([[maybe_unused]] std::string_view lowering) {
#ifdef REFRAIN_HAS_CUDA
  if constexpr (std::same_as<Space, CudaGraph>)
    if (lowering != "automatic")
      return CudaGraph({.lowering = lowering == "graph" ? Lowering::graph : Lowering::fused});
#endif
  return Space{};
}

template <class Space>
Outcome solve_with(System& system, const Method& method, std::string_view lowering,
                   Watcher& watcher) {
  return SolveOn(space_for<Space>(lowering), system, method, watcher).run();
}

template <class Space>
Optimum optimize_with(const Search& search, std::string_view lowering, Watcher& watcher) {
  ParticleSwarm swarm(space_for<Space>(lowering), search.options);
  const Plan plan = swarm.plan(search.function);
  Monitor<SwarmProgress> monitor;
  watcher.attach(monitor, [](const SwarmProgress& progress) { return progress.value; });
  const Clock::time_point start = Clock::now();
  return {swarm.minimize(search.function, monitor), plan, seconds(Clock::now() - start)};
}

template <class Space>
constexpr Backend built{Space::name(), Space::available, solve_with<Space>, optimize_with<Space>};

/// These are compiled apart from the CUDA backends, which need another compiler.
Backend openmp_backend();
Backend checked_backend();
Backend kokkos_backend();

}  // namespace refrain::cli
