// Kernels in the program, beside those of its shared library. There is one of each kind, as the
// consumers compile for the oldest GPU too.

#include <refrain/refrain.hpp>

namespace rf = refrain;

void double_all(const rf::View<double*>& x) {
  rf::parallel_for(
      rf::DefaultSpace{}, "double", rf::MDRange(x.size(), 1),
      REFRAIN_LAMBDA(rf::Index i, rf::Index) { x(i) *= 2; });
}

/// Replaces x by its running sums, and adds those up.
double sum_of_prefixes(const rf::View<double*>& x) {
  const rf::DefaultSpace space;
  rf::parallel_scan(
      space, "prefixes", x.size(), rf::Sum<double>{},
      REFRAIN_LAMBDA(rf::Index i, double& sum, bool final) {
        sum += x(i);
        if (final) x(i) = sum;
      });
  const rf::Scalar<double> total(space, "total");
  const rf::Scalar<rf::Index> length(space, "length", x.size());
  rf::run(space, length,
          rf::for_step(
              "add",
              rf::up_to(
                  rf::Teams(x.size(), 64), REFRAIN_LAMBDA(rf::Index n) { return n; }),
              REFRAIN_LAMBDA(const rf::Team& team, rf::Index) {
                const double own = team.reduce(1, rf::Sum<double>{},
                                               [&](int, double& sum) { sum += x(team.index()); });
                team.single([&] { rf::atomic_add(total.data(), own); });
              }));
  return total.get();
}
