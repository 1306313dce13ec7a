// The patterns on a GPU, against hand-written kernels and CUB. Each kernel's block is the fastest
// of those tried on an H100.

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <refrain/cuda/device_scope.hpp>

#include "pattern_rows.hpp"

namespace refrain::perf {

using detail::cuda::check;
using example::tile_size;

__global__ void triad_by_hand(int n, double* __restrict__ a, const double* __restrict__ b, double s,
                              const double* __restrict__ c) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) a[i] = b[i] + s * c[i];
}

/// A thread takes two planes, and keeps their column in registers.
__global__ void stencil_by_hand(int side, double* __restrict__ next, const double* __restrict__ u) {
  const auto i = static_cast<int>(1 + blockIdx.x * blockDim.x + threadIdx.x);
  const auto j = static_cast<int>(1 + blockIdx.y * blockDim.y + threadIdx.y);
  const auto first = static_cast<int>(1 + 2 * blockIdx.z);
  if (i >= side - 1 || j >= side - 1) return;
  const int plane = side * side;
  int at = first * plane + j * side + i;
  double below = u[at - plane], here = u[at];
#pragma unroll
  for (int k = 0; k < 2 && first + k < side - 1; ++k, at += plane) {
    const double above = u[at + plane];
    const double around = u[at - 1] + u[at + 1] + u[at - side] + u[at + side] + below + above;
    next[at] = (1 - 6 * example::rate) * here + example::rate * around;
    below = here;
    here = above;
  }
}

__global__ void n_body_by_hand(int n, const example::Body* __restrict__ bodies,
                               example::Vector* __restrict__ accelerations) {
  __shared__ example::Body tile[tile_size];
  const auto lane = static_cast<int>(threadIdx.x);
  const int i = static_cast<int>(blockIdx.x) * tile_size + lane;
  const example::Vector place = bodies[i < n ? i : 0].position;
  example::Vector sum{};
  for (int start = 0; start < n; start += tile_size) {
    tile[lane] = start + lane < n ? bodies[start + lane] : example::Body{};
    __syncthreads();
#pragma unroll 8
    for (const example::Body& other : tile) sum = sum + example::pull(place, other);
    __syncthreads();
  }
  if (i < n) accelerations[i] = sum;
}

struct Product {
  const double *b, *c;
  REFRAIN_FUNCTION double operator()(int i) const { return b[i] * c[i]; }
};

struct HandCuda {
  Cuda space;
  View<char*, CudaMemory> workspace{space, "workspace", 16 << 20};

  static unsigned blocks(Index n, int each) { return static_cast<unsigned>((n + each - 1) / each); }

  void triad(Index n, double* a, const double* b, double s, const double* c) const {
    triad_by_hand<<<blocks(n, 256), 256, 0, space.stream()>>>(static_cast<int>(n), a, b, s, c);
  }

  void dot(Index n, const double* b, const double* c, double* total) const {
    auto bytes = static_cast<std::size_t>(workspace.size());
    const thrust::transform_iterator products(thrust::counting_iterator(0), Product{b, c});
    check(cub::DeviceReduce::Sum(workspace.data(), bytes, products, total, static_cast<int>(n),
                                 space.stream()),
          "CUB's sum");
  }

  void stencil(int side, double* next, const double* u) const {
    const dim3 grid(blocks(side - 2, 64), blocks(side - 2, 4), blocks(side - 2, 2));
    stencil_by_hand<<<grid, dim3(64, 4), 0, space.stream()>>>(side, next, u);
  }

  template <class T>
  void scan(Index n, const T* in, T* out, bool with_own) const {
    auto bytes = static_cast<std::size_t>(workspace.size());
    const auto count = static_cast<int>(n);
    check(with_own ? cub::DeviceScan::InclusiveSum(workspace.data(), bytes, in, out, count,
                                                   space.stream())
                   : cub::DeviceScan::ExclusiveSum(workspace.data(), bytes, in, out, count,
                                                   space.stream()),
          "CUB's scan");
  }

  void n_body(int n, const example::Body* bodies, example::Vector* accelerations) const {
    n_body_by_hand<<<blocks(n, tile_size), tile_size, 0, space.stream()>>>(n, bodies,
                                                                           accelerations);
  }
};

void race_on_gpu(const Sizes& sizes) { race_patterns(Cuda{}, HandCuda{}, sizes); }

}  // namespace refrain::perf
