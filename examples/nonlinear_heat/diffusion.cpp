// The solver is slow to compile, so it has a file of its own.

#include "diffusion.hpp"

namespace heat {

template <rf::ExecutionSpace Space>
rf::Recording diffusion(const Space& space, const Field<Space>& u, const ClockOn<Space>& clock) {
  const auto grid = rf::to_csr_view(space, rf::poisson2d(side));  // its values are typical enough
  const auto& offsets = grid.offsets();
  const auto& columns = grid.column_indices();
  const rf::SparseMatrix a(space, grid);
  const rf::Multigrid m(space, a);
  rf::ConjugateGradient cg(space, a, m, {.rtol = 1e-12});

  return rf::record(space, "diffusion", [&] {
    const Field<Space> values(space, "values", a.nonzeros()), b(space, "b", cells);
    rf::parallel_for(
        space, "assemble", cells, REFRAIN_LAMBDA(rf::Index i) {
          double diagonal = 1;
          int own = 0;
          for (int k = offsets(i); k < offsets(i + 1); ++k) {
            const int j = columns(k);
            const double conductivity = 1 + (u(i) * u(i) + u(j) * u(j)) / 2;
            values(k) = j == i ? 0 : -clock().dt * cells * conductivity;
            diagonal -= values(k);
            if (j == i) own = k;
          }
          values(own) = diagonal;
          b(i) = u(i);
        });
    a.update(space, values);
    m.update(space, a);
    cg.enqueue(b, u);
  });
}

// The spaces that compare_spaces uses.
#define HEAT_ON(S) template rf::Recording diffusion(const S&, const Field<S>&, const ClockOn<S>&)
HEAT_ON(rf::OpenMP);
HEAT_ON(rf::Checked);
#ifdef __CUDACC__
HEAT_ON(rf::Cuda);
HEAT_ON(rf::CudaGraph);
#endif
#ifdef KOKKOS_VERSION
HEAT_ON(rf::KokkosSpace);
#endif

}  // namespace heat
