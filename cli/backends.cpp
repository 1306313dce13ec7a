#include "backends.hpp"

#include <array>
#include <chrono>

#include <refrain/refrain.hpp>

namespace refrain::cli {
namespace {

using Clock = std::chrono::steady_clock;

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

/// The values in the space's memory. The host's are used where they lie.
template <class Space, class T>
View<T*, typename Space::Memory> on(const Space& space, std::string_view label,
                                    std::vector<T>& values) {
  if constexpr (Space::Memory::host_accessible)
    return {values.data(), values.size()};
  else
    return detail::upload<T>(space, label, values);
}

template <class Space>
Outcome solve_on(const Space& space, System& system, const Method& method) {
  const Clock::time_point start = Clock::now();
  const CsrView a(on(space, "offsets", system.a.offsets),
                  on(space, "columns", system.a.column_indices),
                  on(space, "values", system.a.values));
  const auto b = on(space, "b", system.b), x = on(space, "x", system.x);
  const auto solve_with = [&](const auto& product, const auto& preconditioner) {
    ConjugateGradient cg(space, product, preconditioner, method.options);
    const Plan plan = cg.plan();
    const Clock::time_point ready = Clock::now();
    const SolveResult result = cg.solve(b, x);
    const Clock::time_point solved = Clock::now();
    deep_copy(space, View<double*, Host>(system.x.data(), system.x.size()), x);
    return Outcome{result, plan, seconds(ready - start), seconds(solved - ready)};
  };
  const auto solve_by = [&](const auto& product) {
    return method.preconditioner == "jacobi" ? solve_with(product, Jacobi(space, a))
                                             : solve_with(product, NoPreconditioner{});
  };
#ifdef REFRAIN_HAS_CUDA
  if constexpr (SpaceWith<Space, CudaMemory>)
    if (method.product == "cusparse") return solve_by(CusparseOperator<double>(space, a));
#endif
  return solve_by(a);
}

template <class Space>
Outcome solve_by_default(System& system, const Method& method) {
  return solve_on(Space{}, system, method);
}

#ifdef REFRAIN_HAS_CUDA
Outcome solve_with_graphs(System& system, const Method& method) {
  const Lowering lowering = method.lowering == "graph"   ? Lowering::graph
                            : method.lowering == "fused" ? Lowering::fused
                                                         : Lowering::automatic;
  return solve_on(CudaGraph({.lowering = lowering}), system, method);
}
#else
Availability not_built() { return {false, "this program was built without CUDA"}; }
#endif

}  // namespace

std::span<const Backend> backends() {
  static constexpr std::array all{
#ifdef REFRAIN_HAS_CUDA
      Backend{CudaGraph::name(), CudaGraph::available, solve_with_graphs},
      Backend{Cuda::name(), Cuda::available, solve_by_default<Cuda>},
#else
      Backend{"cuda-graph", not_built, nullptr}, Backend{"cuda", not_built, nullptr},
#endif
      Backend{OpenMP::name(), OpenMP::available, solve_by_default<OpenMP>}};
  return all;
}

}  // namespace refrain::cli
