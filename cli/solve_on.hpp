#pragma once

#include <refrain/refrain.hpp>

#include "backends.hpp"
#include "clock.hpp"

namespace refrain::cli {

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

}  // namespace refrain::cli
