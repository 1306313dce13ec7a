// A batch of linear systems that share a pattern, and a batch of swarms.

#include <algorithm>
#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const auto pattern = rf::to_csr_view(space, rf::poisson2d(8));
  const auto& poisson = pattern.values();
  const rf::Index systems = 100;

  const rf::View<double**> values(space, "values", pattern.nonzeros(), systems);
  rf::parallel_for(
      space, "shift", rf::MDRange(pattern.nonzeros(), systems),
      REFRAIN_LAMBDA(rf::Index k, rf::Index s) {
        values(k, s) = poisson(k) + (poisson(k) > 0 ? static_cast<double>(s) : 0);
      });
  const rf::View<double**> b(space, "b", pattern.rows(), systems);
  const rf::View<double**> x(space, "x", pattern.rows(), systems);
  rf::deep_copy(space, b, 1.0);

  const rf::BatchMatrix a(space, pattern.offsets(), pattern.column_indices(), values);
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a), {.rtol = 1e-10});
  const std::vector<rf::SolveResult> results = cg.solve(b, x);

  const auto [fewest, most] = std::ranges::minmax(results, {}, &rf::SolveResult::iterations);
  std::cout << std::ranges::count(results, rf::SolveStatus::converged, &rf::SolveResult::status)
            << " of " << systems << " converged, in " << fewest.iterations << " to "
            << most.iterations << " iterations\n";

  rf::SwarmBatch swarms(space, 20, rf::SwarmOptions<>{.lower = {-50}, .upper = {50}});
  const std::vector<rf::SwarmResult<>> fits =
      swarms.minimize(REFRAIN_LAMBDA(const rf::Position<>& p, rf::Index problem) {
        const double miss = p[0] - static_cast<double>(problem);
        return miss * miss;
      });
  std::cout << "swarm 7 found " << fits[7].position[0] << '\n';
}
