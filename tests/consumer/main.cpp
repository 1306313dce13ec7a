#include <iostream>

#include <refrain/refrain.hpp>

refrain::View<double*> halves(refrain::Index n);
void double_all(const refrain::View<double*>& x);
double sum_of_prefixes(const refrain::View<double*>& x);
double sum_of(const refrain::View<double*>& x);

int main() {
#ifdef KOKKOS_VERSION
  const Kokkos::ScopeGuard kokkos;
#endif
  std::cout << "default space: " << refrain::DefaultSpace::name() << '\n';
  if (!refrain::DefaultSpace::available()) {
    std::cout << "SKIPPED: running it, as " << refrain::DefaultSpace::available().reason << '\n';
    return 0;
  }
  const refrain::View<double*> x = halves(100);
#ifdef OWN_KERNEL
  refrain::StaticGraph{refrain::DefaultSpace{}}([&] { double_all(x); });
  return sum_of(x) == 100 && sum_of_prefixes(x) == 5050 ? 0 : 1;
#else
  return sum_of(x) == 50 ? 0 : 1;
#endif
}
