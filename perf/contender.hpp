#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <refrain/algorithms/sparse/host_matrix.hpp>

namespace refrain::perf {

enum class Method : std::uint8_t { cg, jacobi_cg, jacobi_bicgstab, minres, gmres };

/// A x = b from x = 0, for a fixed number of iterations.
struct Problem {
  HostMatrix a;
  std::vector<double> b;
  Index iterations;
  Method method = Method::cg;
};

/// One way to solve a Problem, set up and ready.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  /// Sets x to 0 and waits. Not timed.
  virtual void reset() = 0;
  /// Solves, testing the residual in every iteration, and waits. Timed. Gives the iterations done.
  virtual Index solve() = 0;
  virtual std::vector<double> answer() = 0;
};

using SetUp = std::unique_ptr<Contender> (*)(const Problem&);

// All but cublas_and_cusparse know only Method::cg.

std::unique_ptr<Contender> eigen(const Problem& problem);
std::unique_ptr<Contender> refrain_openmp(const Problem& problem);

std::unique_ptr<Contender> cublas_and_cusparse(const Problem& problem);
std::unique_ptr<Contender> library_calls_in_graph(const Problem& problem);
std::unique_ptr<Contender> cooperative_kernel(const Problem& problem);
std::unique_ptr<Contender> refrain_over_cusparse(const Problem& problem);
std::unique_ptr<Contender> refrain_cuda(const Problem& problem);
std::unique_ptr<Contender> refrain_graph(const Problem& problem);
std::unique_ptr<Contender> refrain_fused(const Problem& problem);
std::unique_ptr<Contender> refrain_automatic(const Problem& problem);

}  // namespace refrain::perf
