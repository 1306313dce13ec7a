// One source on every backend that works here, side by side.

#include <chrono>
#include <cstdio>
#include <string>

#include <refrain/refrain.hpp>

namespace rf = refrain;

namespace {

/// Prints one row, and says whether all went well.
template <rf::ExecutionSpace Space>
bool show(const rf::HostMatrix& matrix, const typename Space::Options& options = {}) {
  const std::string name(Space::name());
  if (const rf::Availability backend = Space::available(); !backend) {
    std::printf("%-11s skipped: %s\n", name.c_str(), backend.reason.c_str());
    return true;
  }
  const Space space(options);
  const auto a = rf::to_csr_view(space, matrix);
  const rf::View<double*, typename Space::Memory> b(space, "b", a.rows()), x(space, "x", a.rows());
  rf::deep_copy(space, b, 1.0);
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
  cg.solve(b, x);  // the first solve loads the kernels and builds the graph

  rf::deep_copy(space, x, 0.0);
  const auto start = std::chrono::steady_clock::now();
  const rf::SolveResult result = cg.solve(b, x);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;

  const auto iterations = static_cast<double>(result.iterations);
  std::printf("%-11s %-9s %-10s %10.0f %9.1e %13.1f\n", name.c_str(), cg.plan().lowering.c_str(),
              std::string(to_string(result.status)).c_str(), iterations, result.relative_residual,
              time.count() / iterations);
  return result.status == rf::SolveStatus::converged;
}

}  // namespace

int main() {
  const rf::HostMatrix matrix = rf::poisson2d(100);
  std::puts("Jacobi CG on 2-D Poisson, 10,000 rows");
  std::puts("backend     lowering  status     iterations  residual  us/iteration");
  bool good = show<rf::OpenMP>(matrix);
#ifdef REFRAIN_HAS_CUDA
  good &= show<rf::Cuda>(matrix);
  if (rf::CudaGraph::available())
    good &= show<rf::CudaGraph>(matrix, {.lowering = rf::Lowering::graph});
  good &= show<rf::CudaGraph>(matrix);
#else
  std::puts("cuda        skipped: built without CUDA\ncuda-graph  skipped: built without CUDA");
#endif
  return good ? 0 : 1;
}
