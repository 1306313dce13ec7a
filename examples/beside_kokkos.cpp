// A View of Kokkos's, worked on by both libraries in one recording.

#include <iostream>

#include <refrain/kokkos.hpp>

namespace rf = refrain;

#if defined(KOKKOS_ENABLE_CUDA) && defined(REFRAIN_HAS_CUDA)
using Space = rf::CudaGraph;
#else
using Space = rf::KokkosSpace;
#endif

struct Twice {
  Kokkos::View<double*> x;
  KOKKOS_FUNCTION void operator()(int i) const { x(i) *= 2; }
};

int main(int count, char** words) {
  const Kokkos::ScopeGuard kokkos(count, words);
  const Space space;
  const int n = 100;
  const Kokkos::View<double*> theirs("x", n);
  Kokkos::parallel_for("double", n, Twice{theirs});  // its first launch cannot be recorded
  Kokkos::fence();

  const auto ours = rf::from_kokkos(space, theirs);
  const rf::Recording step = rf::record(space, "step", [&] {
    rf::parallel_for(space, "add one", n, REFRAIN_LAMBDA(rf::Index i) { ours(i) += 1; });
    rf::native_kokkos(space, "double", [=] { Kokkos::parallel_for("double", n, Twice{theirs}); });
  });
  for (int k = 0; k < 3; ++k) step.launch();

  const auto host = rf::create_mirror_view(ours);
  rf::deep_copy(space, host, ours);
  std::cout << "x is " << host(n - 1) << '\n';
}
