#include "backends.hpp"

#include <array>

#include <refrain/refrain.hpp>

#include "clock.hpp"
#include "solve_on.hpp"

namespace refrain::cli {
namespace {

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
Outcome solve_with(System& system, const Method& method, std::string_view lowering) {
  return solve_on(space_for<Space>(lowering), system, method);
}

template <class Space>
Optimum optimize_with(const Search& search, std::string_view lowering) {
  ParticleSwarm swarm(space_for<Space>(lowering), search.options);
  const Plan plan = swarm.plan(search.function);
  const Clock::time_point start = Clock::now();
  return {swarm.minimize(search.function), plan, seconds(Clock::now() - start)};
}

template <class Space>
constexpr Backend built{Space::name(), Space::available, solve_with<Space>, optimize_with<Space>};

#ifndef REFRAIN_HAS_CUDA
Availability not_built() { return {false, "this program was built without CUDA"}; }
#endif

}  // namespace

std::span<const Backend> backends() {
  static constexpr std::array all{
#ifdef REFRAIN_HAS_CUDA
      built<CudaGraph>, built<Cuda>,
#else
      Backend{"cuda-graph", not_built}, Backend{"cuda", not_built},
#endif
      built<OpenMP>};
  return all;
}

const Backend& choose_backend(const Placement& placement) {
  std::optional<std::string> wanted = placement.backend;
  if (placement.lowering != "automatic") {
    if (wanted && *wanted != "cuda-graph")
      throw Error("--lowering " + placement.lowering + " is for --backend cuda-graph, not " +
                  *wanted);
    wanted = "cuda-graph";
  }
  std::string names;
  for (const Backend& backend : backends()) {
    names.append(names.empty() ? "" : ", ").append(backend.name);
    if (wanted && *wanted != backend.name) continue;
    const Availability availability = backend.available();
    if (availability) return backend;
    if (wanted) throw Error("the backend " + *wanted + " cannot run: " + availability.reason);
  }
  throw Error("there is no backend " + detail::in_quotes(wanted.value_or("")) +
              "; --backend takes " + names);
}

}  // namespace refrain::cli
