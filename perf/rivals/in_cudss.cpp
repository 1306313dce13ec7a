// NVIDIA's direct solver: a Cholesky factorisation in its default ordering.

#include <cudss.h>

#include <chrono>
#include <memory>

#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/cuda/cuda.hpp>

#include "../elliptic.hpp"

namespace refrain::perf {
namespace {

void check(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS) throw Error("cuDSS gave status " + std::to_string(status));
}

}  // namespace

// Its set-up takes seconds, so that is timed once, and larger matrices are left out.
void race_cudss(const std::string& row, const Problem& problem, double seconds) {
  const HostMatrix& host = problem.a;
  if (std::ssize(host.values) > 5'000'000) return;
  const Cuda space;
  const auto offsets = detail::upload<int>(space, "offsets", host.offsets);
  const auto columns = detail::upload<int>(space, "columns", host.column_indices);
  const auto values = detail::upload<double>(space, "values", host.values);
  const auto b = detail::upload<double>(space, "b", problem.b);
  const View<double*, CudaMemory> x(space, "x", host.rows);

  cudssHandle_t handle = nullptr;
  cudssConfig_t config = nullptr;
  cudssData_t data = nullptr;
  cudssMatrix_t a = nullptr, rhs = nullptr, solution = nullptr;
  const detail::Finally destroy([&] {
    for (cudssMatrix_t matrix : {a, rhs, solution}) cudssMatrixDestroy(matrix);
    cudssDataDestroy(handle, data);
    cudssConfigDestroy(config);
    cudssDestroy(handle);
  });
  check(cudssCreate(&handle));
  check(cudssSetStream(handle, space.stream()));
  check(cudssSetThreadingLayer(handle, THREADING_LAYER));
  check(cudssConfigCreate(&config));
  check(cudssDataCreate(handle, &data));
  check(cudssMatrixCreateCsr(&a, host.rows, host.rows, values.size(), offsets.data(), nullptr,
                             columns.data(), values.data(),
#if CUDSS_VERSION_MAJOR >= 1
                             CUDA_R_32I,  // of the offsets
#endif
                             CUDA_R_32I, CUDA_R_64F, CUDSS_MTYPE_SPD, CUDSS_MVIEW_FULL,
                             CUDSS_BASE_ZERO));
  for (const auto& [matrix, entries] : {std::pair(&rhs, b.data()), std::pair(&solution, x.data())})
    check(cudssMatrixCreateDn(matrix, host.rows, 1, host.rows, entries, CUDA_R_64F,
                              CUDSS_LAYOUT_COL_MAJOR));

  const auto execute = [&](cudssPhase_t phase) {
    check(cudssExecute(handle, phase, config, data, a, solution, rhs));
    space.fence();
  };
  const auto start = std::chrono::steady_clock::now();
  execute(CUDSS_PHASE_ANALYSIS);
  execute(CUDSS_PHASE_FACTORIZATION);
  const std::chrono::duration<double, std::milli> set_up = std::chrono::steady_clock::now() - start;
  report("gpu solutions", row, "cuDSS: set-up", set_up.count());
  report("gpu solutions", row, "cuDSS: solve",
         median_microseconds(seconds, [] {}, [&] { execute(CUDSS_PHASE_SOLVE); }) / 1000);
  check_solution(row + ", cuDSS", problem, detail::download(space, x));
}

}  // namespace refrain::perf
