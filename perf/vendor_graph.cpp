// The same library calls with their scalars on the device, an iteration captured as a graph. The
// host launches it, waits, and tests the residual.

#include <refrain/cuda/device_scope.hpp>

#include "vendor_contender.hpp"

namespace refrain::perf {
namespace {

struct Scalars {
  double one, rho, previous_rho, pq, alpha, minus_alpha, beta;
};

__global__ void step_length(Scalars* s) {
  s->alpha = s->rho / s->pq;
  s->minus_alpha = -s->alpha;
  s->previous_rho = s->rho;
}

/// Writing rho to pinned memory here saves a node for the copy.
__global__ void direction_weight(Scalars* s, double* rho_for_host) {
  s->beta = s->rho / s->previous_rho;
  *rho_for_host = s->rho;
}

void require(cudaError_t status) { detail::cuda::check(status, "the baseline's graph"); }

class GraphPerIteration final : public VendorContender {
 public:
  explicit GraphPerIteration(const Problem& problem) : VendorContender(problem) {
    double* pinned = nullptr;
    require(cudaMallocHost(&pinned, sizeof(double)));
    rho_ = {pinned, cudaFreeHost};
    check(cublasSetPointerMode(blas(), CUBLAS_POINTER_MODE_DEVICE));

    cudaGraph_t graph = nullptr;
    require(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
    queue_iteration();
    require(cudaStreamEndCapture(stream_, &graph));
    cudaGraphExec_t executable = nullptr;
    require(cudaGraphInstantiate(&executable, graph, 0));
    iteration_ = {executable, cudaGraphExecDestroy};
    require(cudaGraphDestroy(graph));
  }

  Index solve() override {
    check(cublasDcopy(blas(), n, b.data(), 1, r.data(), 1));
    check(cublasDcopy(blas(), n, r.data(), 1, p.data(), 1));
    check(cublasDdot(blas(), n, r.data(), 1, r.data(), 1, &scalars_.data()->rho));
    Index iterations = 0;
    for (*rho_ = 1; *rho_ > 0 && iterations < limit; ++iterations) {
      require(cudaGraphLaunch(iteration_.get(), stream_));
      require(cudaStreamSynchronize(stream_));
    }
    return iterations;
  }

 private:
  void queue_iteration() const {
    Scalars* s = scalars_.data();
    multiply(q);
    check(cublasDdot(blas(), n, p.data(), 1, q.data(), 1, &s->pq));
    step_length<<<1, 1, 0, stream_>>>(s);
    check(cublasDaxpy(blas(), n, &s->alpha, p.data(), 1, x.data(), 1));
    check(cublasDaxpy(blas(), n, &s->minus_alpha, q.data(), 1, r.data(), 1));
    check(cublasDdot(blas(), n, r.data(), 1, r.data(), 1, &s->rho));
    direction_weight<<<1, 1, 0, stream_>>>(s, rho_.get());
    check(cublasDscal(blas(), n, &s->beta, p.data(), 1));
    check(cublasDaxpy(blas(), n, &s->one, r.data(), 1, p.data(), 1));
  }

  cudaStream_t stream_ = space.stream();
  Scalar<Scalars, CudaMemory> scalars_{space, "scalars", {1, 0, 0, 0, 0, 0, 0}};
  std::shared_ptr<double> rho_;
  std::shared_ptr<CUgraphExec_st> iteration_;
};

}  // namespace

std::unique_ptr<Contender> library_calls_in_graph(const Problem& problem) {
  return std::make_unique<GraphPerIteration>(problem);
}

}  // namespace refrain::perf
