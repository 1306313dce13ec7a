// CG as one hand-written cooperative kernel, with a thread for each row and three barriers an
// iteration. It takes r = b for the first residual and never checks the true one.

#include <cooperative_groups.h>

#include <algorithm>

#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/scalar.hpp>
#include <refrain/cuda/cuda.hpp>
#include <refrain/cuda/device_scope.hpp>

#include "contender.hpp"

namespace refrain::perf {

constexpr int block_threads = 1024, warp_threads = 32;

struct Arrays {
  int n, limit;
  const int *offsets, *columns;
  const double *values, *b;
  double *x, *r, *p, *q;
  /// Two for each block, used in turn.
  double* partials;
  int* iterations;
};

__device__ void meet() {
  if (gridDim.x == 1)
    __syncthreads();
  else
    cooperative_groups::this_grid().sync();
}

__device__ double warp_sum(double value) {
  for (int bit = warp_threads / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(~0U, value, bit);
  return value;
}

/// The sum over all threads, for each of them. Calls take banks 0 and 1 in turn.
__device__ double grid_sum(double value, double* partials, int bank) {
  __shared__ double of_warp[2][warp_threads], total;
  const unsigned lane = threadIdx.x % warp_threads;
  value = warp_sum(value);
  if (lane == 0) of_warp[bank][threadIdx.x / warp_threads] = value;
  __syncthreads();
  value = warp_sum(lane < blockDim.x / warp_threads ? of_warp[bank][lane] : 0);
  if (gridDim.x == 1) return value;
  double* posted = partials + bank * gridDim.x;
  if (threadIdx.x == 0) posted[blockIdx.x] = value;
  meet();
  if (threadIdx.x < warp_threads) {
    value = 0;
    for (unsigned block = lane; block < gridDim.x; block += warp_threads) value += posted[block];
    value = warp_sum(value);
    if (lane == 0) total = value;
  }
  __syncthreads();
  return total;
}

__global__ void __launch_bounds__(block_threads) whole_cg(Arrays a) {
  const auto first = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto stride = static_cast<int>(gridDim.x * blockDim.x);
  double sum = 0;
  for (int i = first; i < a.n; i += stride) {
    const double b = a.b[i];
    a.r[i] = a.p[i] = b;
    sum += b * b;
  }
  double rho = grid_sum(sum, a.partials, 0);
  int iteration = 0;
  for (; rho > 0 && iteration < a.limit; ++iteration) {
    sum = 0;
    for (int i = first; i < a.n; i += stride) {
      double q = 0;
      for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k) q += a.values[k] * a.p[a.columns[k]];
      sum += a.p[i] * q;
      a.q[i] = q;
    }
    const double alpha = rho / grid_sum(sum, a.partials, 1);
    sum = 0;
    for (int i = first; i < a.n; i += stride) {
      const double r = a.r[i] - alpha * a.q[i];
      a.r[i] = r;
      sum += r * r;
    }
    const double next_rho = grid_sum(sum, a.partials, 0), beta = next_rho / rho;
    rho = next_rho;
    for (int i = first; i < a.n; i += stride) {
      const double x = a.x[i], p = a.p[i], r = a.r[i];
      a.x[i] = x + alpha * p;
      a.p[i] = r + beta * p;
    }
    meet();
  }
  if (first == 0) *a.iterations = iteration;
}

namespace {

class CooperativeContender final : public Contender {
 public:
  explicit CooperativeContender(const Problem& problem)
      : n_(static_cast<int>(problem.a.rows)),
        limit_(static_cast<int>(problem.iterations)),
        offsets_(detail::upload<int>(space_, "offsets", problem.a.offsets)),
        columns_(detail::upload<int>(space_, "columns", problem.a.column_indices)),
        values_(detail::upload<double>(space_, "values", problem.a.values)),
        b_(detail::upload<double>(space_, "b", problem.b)) {}

  void reset() override {
    deep_copy(space_, x_, 0.0);
    space_.fence();
  }

  Index solve() override {
    Arrays arrays{n_,
                  limit_,
                  offsets_.data(),
                  columns_.data(),
                  values_.data(),
                  b_.data(),
                  x_.data(),
                  r_.data(),
                  p_.data(),
                  q_.data(),
                  partials_.data(),
                  iterations_.data()};
    void* arguments[] = {&arrays};
    detail::cuda::check(
        cudaLaunchCooperativeKernel(whole_cg, blocks_, threads_, arguments, 0, space_.stream()),
        "launching the cooperative kernel");
    return iterations_.get();
  }

  std::vector<double> answer() override { return detail::download(space_, x_); }

 private:
  using Vector = View<double*, CudaMemory>;

  int resident_blocks() const {
    return space_.queue().resident_blocks(reinterpret_cast<const void*>(whole_cg), threads_);
  }

  Cuda space_;
  int n_, limit_;
  /// One block if that will do; else small ones while they leave multiprocessors free.
  int threads_ = n_ <= block_threads || n_ > 32 * block_threads ? block_threads : 256;
  int blocks_ = std::min((n_ + threads_ - 1) / threads_, resident_blocks());
  View<int*, CudaMemory> offsets_, columns_;
  Vector values_, b_, x_{space_, "x", n_}, r_{space_, "r", n_}, p_{space_, "p", n_},
      q_{space_, "q", n_}, partials_{space_, "partials", 2 * blocks_};
  Scalar<int, CudaMemory> iterations_{space_, "iterations"};
};

}  // namespace

std::unique_ptr<Contender> cooperative_kernel(const Problem& problem) {
  return std::make_unique<CooperativeContender>(problem);
}

}  // namespace refrain::perf
