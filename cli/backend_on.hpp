#pragma once

// What the commands do on any one space.

#include <refrain/refrain.hpp>

#include "backends.hpp"
#include "clock.hpp"
#include "solve_on.hpp"

namespace refrain::cli {

template <class Space>
Solved solve_with(System& system, const Method& method, std::string_view lowering,
                  Watcher& watcher) {
  const Space space = Setup<Space>::space(lowering);
  return detail::collectively(space, [&] { return solve_on(space, system, method, watcher); });
}

template <class Space>
Optimum optimize_with(const Search& search, std::string_view lowering, Watcher& watcher) {
  ParticleSwarm swarm(Setup<Space>::space(lowering), search.options);
  const Plan plan = swarm.plan(search.function);
  Monitor<SwarmProgress> monitor;
  watcher.attach(monitor, [](const SwarmProgress& progress) { return progress.value; });
  const Clock::time_point start = Clock::now();
  return {swarm.minimize(search.function, monitor), plan, seconds(Clock::now() - start)};
}

template <class Space>
Backend built(std::string_view name = Space::name()) {
  return {name, Setup<Space>::available, solve_with<Space>, optimize_with<Space>};
}

}  // namespace refrain::cli
