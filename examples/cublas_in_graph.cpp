// cuBLAS calls and a kernel of your own in one graph: the power method for a dense matrix.

#include <cublas_v2.h>

#include <iostream>
#include <memory>

#include <refrain/refrain.hpp>

namespace rf = refrain;

namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw rf::Error(cublasGetStatusString(status));
}

}  // namespace

int main() {
  if (const rf::Availability gpu = rf::CudaGraph::available(); !gpu) {
    std::cerr << "CUDA cannot run: " << gpu.reason << '\n';
    return 1;
  }
  const rf::CudaGraph space;
  const int n = 100;
  const rf::View<double**, rf::CudaMemory> a(space, "a", n, n);
  const rf::View<double*, rf::CudaMemory> x(space, "x", n), y(space, "y", n);
  const rf::Scalar<double, rf::CudaMemory> one(space, "one", 1), zero(space, "zero");
  const rf::Scalar<double, rf::CudaMemory> norm(space, "norm");
  rf::parallel_for(
      space, "set up", n, REFRAIN_LAMBDA(rf::Index i) {
        for (int j = 0; j < n; ++j) a(i, j) = i == j ? 2 : 1;
        x(i) = i == 0 ? 1 : 0;
      });

  // A graph cannot hand a scalar to the host, and inside a loop it cannot let cuBLAS allocate.
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const std::shared_ptr<cublasContext> blas(handle, cublasDestroy);
  const rf::View<std::byte*, rf::CudaMemory> workspace(space, "workspace", 4 << 20);
  check(cublasSetStream(handle, space.stream()));
  check(cublasSetWorkspace(handle, workspace.data(), workspace.size()));
  check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));

  const rf::Recording step = rf::record(space, "power step", [&] {
    rf::native(space, "y = A x, and its norm", [=](const rf::CudaGraph&) {
      check(cublasDgemv(blas.get(), CUBLAS_OP_N, n, n, one.data(), a.data(), n, x.data(), 1,
                        zero.data(), y.data(), 1));
      check(cublasDnrm2(blas.get(), n, y.data(), 1, norm.data()));
    });
    rf::parallel_for(space, "normalise", n, REFRAIN_LAMBDA(rf::Index i) { x(i) = y(i) / norm(); });
  });

  for (int k = 0; k < 20; ++k) step.launch();
  std::cout << "the largest eigenvalue is " << norm.get() << '\n';
}
