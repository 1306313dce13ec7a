// Times CG to a true residual of 1e-8, and what must come before it, with multigrid and with
// Jacobi.

#include <CLI/CLI.hpp>

#include <optional>

#include "elliptic.hpp"
#include "guarded_main.hpp"
#include "instances.hpp"

namespace refrain::perf {
namespace {

template <class Space>
void race(const std::string& table, const std::string& row, const Problem& problem, double seconds,
          bool with_jacobi) {
  using Memory = typename Space::Memory;
  const Space space;
  const auto csr = to_csr_view(space, problem.a);
  const auto b = detail::upload<double>(space, "b", problem.b);
  const View<double*, Memory> x(space, "x", csr.rows());
  const auto time = [&](const std::string& column, const auto& prepare, const auto& work) {
    const auto waiting = [&](const auto& queue) { return [&] { queue(), space.fence(); }; };
    report(table, row, column,
           median_microseconds(seconds, waiting(prepare), waiting(work)) / 1000);
  };
  const auto solve = [&](const std::string& column, auto& solver) {
    time(column, [&] { deep_copy(space, x, 0.0); }, [&] { solver.solve(b, x); });
    check_solution(row + ", " + column, problem, detail::download(space, x));
  };

  std::optional<SparseMatrix<double, Memory>> a;
  std::optional<Multigrid<double, Memory>> m;
  time("Set-up", [&] { a.reset(), m.reset(); }, [&] { m.emplace(space, a.emplace(space, csr)); });
  if (!a || !m) return;
  ConjugateGradient cg(space, *a, *m, {.rtol = solution_rtol});
  solve("Solve", cg);
  report(table, row, "Iterations", static_cast<double>(cg.result().iterations));
  const Recording update = record(space, "update", [&] { m->update(space, *a); });
  time("`update`", [] {}, [&] { update.launch(); });
  const Index csr_bytes = 12 * csr.nonzeros() + 4 * csr.rows();
  report(table, row, "Memory", static_cast<double>(m->bytes()) / static_cast<double>(csr_bytes));
  if (!with_jacobi) return;
  ConjugateGradient plain(space, *a, Jacobi(space, *a), {.rtol = solution_rtol});
  solve("Jacobi: solve", plain);
}

int run(int count, char** words) {
  std::vector<std::string> names;
  std::string processor = "gpu";
  double seconds = 0.2;
  CLI::App app("Times solves with multigrid, and their set-up.");
  app.add_option("PROBLEM", names,
                 "poisson2d:SIDE, poisson3d:SIDE, jumps:SIDE, anisotropic:SIDE or a file")
      ->required();
  app.add_option("--on", processor)->check(CLI::IsMember({"gpu", "host"}))->capture_default_str();
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  CLI11_PARSE(app, count, words);

  if (processor == "host" && runs("host", OpenMP::available()))
    for (const std::string& name : names)
      race<OpenMP>("host solutions", row_for(name), elliptic_problem(name), seconds, false);
#ifdef REFRAIN_HAS_CUDA
  if (processor == "host" || !runs("gpu", CudaGraph::available())) return 0;
  for (const std::string& name : names) {
    const Problem problem = elliptic_problem(name);
    race<CudaGraph>("gpu solutions", row_for(name), problem, seconds, true);
#ifdef WITH_CUDSS
    race_cudss(row_for(name), problem, seconds);
#endif
  }
#ifndef WITH_CUDSS
  report("skipped", "cuDSS", "because", "it was not found");
#endif
#endif
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
