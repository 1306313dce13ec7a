// CG in plain Kokkos, on its default execution space: three hand-fused kernels an iteration, with
// the scalars on the host. Its arguments are the seconds to time each figure for, and grids' sides.

#include <Kokkos_Core.hpp>

#include "../guarded_main.hpp"
#include "../problems.hpp"

namespace refrain::perf {

template <class T>
Kokkos::View<T*> to_kokkos(const std::vector<T>& values) {
  const Kokkos::View<T*> view("copy", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

struct KokkosContender final : Contender {
  using Vector = Kokkos::View<double*>;

  explicit KokkosContender(const Problem& problem)
      : n(static_cast<int>(problem.a.rows)),
        limit(problem.iterations),
        offsets(to_kokkos(problem.a.offsets)),
        columns(to_kokkos(problem.a.column_indices)),
        values(to_kokkos(problem.a.values)),
        b(to_kokkos(problem.b)) {}

  void reset() override { Kokkos::deep_copy(x, 0.0); }

  Index solve() override {
    const Kokkos::RangePolicy<Kokkos::IndexType<int>> rows(0, n);
    const int *starts = offsets.data(), *at = columns.data();
    const double *a = values.data(), *rhs = b.data();
    double *u = x.data(), *r = work.data(), *p = r + n, *q = p + n;
    double rho = 0;
    Kokkos::parallel_reduce(
        rows,
        KOKKOS_LAMBDA(int i, double& rr) {
          r[i] = p[i] = rhs[i];
          rr += rhs[i] * rhs[i];
        },
        rho);
    Index iteration = 0;
    for (; rho > 0 && iteration < limit; ++iteration) {
      double curvature = 0, next_rho = 0;
      Kokkos::parallel_reduce(
          rows,
          KOKKOS_LAMBDA(int i, double& pq) {
            double sum = 0;
            for (int k = starts[i]; k < starts[i + 1]; ++k) sum += a[k] * p[at[k]];
            pq += p[i] * sum;
            q[i] = sum;
          },
          curvature);
      const double alpha = rho / curvature;
      Kokkos::parallel_reduce(
          rows,
          KOKKOS_LAMBDA(int i, double& rr) {
            const double ri = r[i] - alpha * q[i];
            r[i] = ri;
            rr += ri * ri;
          },
          next_rho);
      const double beta = next_rho / rho;
      rho = next_rho;
      Kokkos::parallel_for(
          rows, KOKKOS_LAMBDA(int i) {
            const double pi = p[i], ri = r[i];
            u[i] += alpha * pi;
            p[i] = ri + beta * pi;
          });
    }
    Kokkos::fence();
    return iteration;
  }

  std::vector<double> answer() override {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
    return {host.data(), host.data() + n};
  }

  int n;
  Index limit;
  Kokkos::View<int*> offsets, columns;
  Vector values, b, x{"x", b.size()}, work{"r, p and q", 3 * b.size()};
};

namespace {

std::unique_ptr<Contender> in_kokkos(const Problem& problem) {
  return std::make_unique<KokkosContender>(problem);
}

int run(int count, char** words) {
  const Kokkos::ScopeGuard kokkos(count, words);
  using Space = Kokkos::DefaultExecutionSpace;
  constexpr bool on_host = std::same_as<Space::memory_space, Kokkos::HostSpace>;
  for (int k = 2; k < count; ++k)
    report_cg(on_host ? "host" : "gpu", std::string("Kokkos, ") + Space::name(), in_kokkos,
              poisson_problem(std::stol(words[k])), std::stod(words[1]));
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
