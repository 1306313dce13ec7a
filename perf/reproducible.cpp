// Times an iteration of Jacobi CG. It is built with REFRAIN_REPRODUCIBLE and without, and run.py
// compares the two.

#include <CLI/CLI.hpp>

#include <bit>

#include <refrain/refrain.hpp>

#include "elliptic.hpp"
#include "guarded_main.hpp"

namespace refrain::perf {
namespace {

template <class Space>
void time_cg(const Space& space, const std::string& where, const std::string& name,
             Index most_iterations, double seconds) {
  const Problem problem = elliptic_problem(name);
  const SparseMatrix a(space, problem.a);
  const auto b = detail::upload<double>(space, "b", problem.b);
  const View<double*, typename Space::Memory> x(space, "x", a.rows());
  const Index iterations = std::min(most_iterations, a.rows() / 16);
  ConjugateGradient cg(space, a, Jacobi(space, a), {.rtol = 0, .max_iterations = iterations});
  const auto clear = [&] { deep_copy(space, x, 0.0), space.fence(); };
  const double microseconds = median_microseconds(seconds, clear, [&] { cg.solve(b, x); });
  if (cg.result().iterations != iterations) throw Error(name + " stopped early");
  report("reproducible", where + (reproducible ? ", with" : ", without"), row_for(name),
         microseconds / static_cast<double>(iterations));
  if (!reproducible) return;
  const double residual = residual_norm(problem, detail::download(space, x));
  report("reproducible bits", row_for(name), where,
         detail::words("residual ", std::bit_cast<std::uint64_t>(residual)));
}

int run(int count, char** words) {
  std::vector<std::string> names;
  Index iterations = 200;
  double seconds = 0.2;
  CLI::App app("Times Jacobi CG, for the cost of REFRAIN_REPRODUCIBLE.");
  app.add_option("PROBLEM", names, "poisson2d:SIDE, poisson3d:SIDE or a file")->required();
  app.add_option("--iterations", iterations, "At most, of a solve")->capture_default_str();
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  CLI11_PARSE(app, count, words);

#ifdef __CUDACC__
  if (!runs("gpu", CudaGraph::available())) return 0;
  for (const std::string& name : names) {
    time_cg(CudaGraph({.lowering = Lowering::fused}), "fused", name, iterations, seconds);
    time_cg(CudaGraph({.lowering = Lowering::graph}), "graph", name, iterations, seconds);
  }
#else
  if (!runs("host", OpenMP::available())) return 0;
  for (const std::string& name : names) time_cg(OpenMP{}, "OpenMP", name, iterations, seconds);
#endif
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
