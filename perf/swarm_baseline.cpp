#include "swarm_baseline.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include <refrain/core/base/philox.hpp>
#include <refrain/core/view/view.hpp>
#include <refrain/cuda/cuda.hpp>
#include <refrain/cuda/device_scope.hpp>

namespace refrain::perf {
namespace {

using detail::cuda::check;

constexpr int block = 128;

/// Coordinate d of particle i is at `d * particles + i`, so both kernels' accesses are coalesced.
struct Swarm {
  double *x, *v, *best, *best_value;
  int particles, dimensions;
  double lower, upper, cap, inertia, cognitive, social;
  Philox random;
};

struct Leader {
  double value;
  int particle;
};

REFRAIN_FUNCTION Leader better(Leader a, Leader b) {
  return b.value < a.value || (b.value == a.value && b.particle < a.particle) ? b : a;
}

__global__ void move_particles(Swarm s, int leader, Index iteration) {
  const int i = static_cast<int>(blockIdx.x * block + threadIdx.x),
            d = static_cast<int>(blockIdx.y);
  if (i >= s.particles) return;
  const int k = d * s.particles + i;
  const RandomBits r = s.random(Index{i} << 32 | d, iteration);
  if (iteration == 0) {
    s.x[k] = fma(r.uniform(0), s.upper - s.lower, s.lower);
    s.v[k] = (2 * r.uniform(1) - 1) * s.cap;
    return;
  }
  const double x = s.x[k];
  const double pull = s.inertia * s.v[k] + s.cognitive * r.uniform(0) * (s.best[k] - x) +
                      s.social * r.uniform(1) * (s.best[d * s.particles + leader] - x);
  const double v = fmin(fmax(pull, -s.cap), s.cap), next = fmin(fmax(x + v, s.lower), s.upper);
  s.x[k] = next;
  s.v[k] = next == x + v ? v : -0.1 * v;
}

__global__ void evaluate_particles(Swarm s, Index iteration, Leader* of_block) {
  __shared__ Leader leaders[block];
  const int i = static_cast<int>(blockIdx.x * block + threadIdx.x);
  Leader mine{INFINITY, i};
  if (i < s.particles) {
    const int end = s.dimensions * s.particles;
    double value = 0;
    for (int k = i; k < end; k += s.particles)
      value += s.x[k] * s.x[k] + 10 * (1 - cos(2 * std::numbers::pi * s.x[k]));
    if (iteration == 0 || value < s.best_value[i]) {
      s.best_value[i] = value;
      for (int k = i; k < end; k += s.particles) s.best[k] = s.x[k];
    }
    mine.value = s.best_value[i];
  }
  leaders[threadIdx.x] = mine;
  for (unsigned half = block / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      leaders[threadIdx.x] = better(leaders[threadIdx.x], leaders[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) of_block[blockIdx.x] = leaders[0];
}

}  // namespace

struct TwoKernelSwarm::Data {
  SwarmOptions<double> options;
  Cuda space = {};
  int particles = static_cast<int>(options.particles);
  int dimensions = static_cast<int>(options.lower.size());
  int blocks = (particles + block - 1) / block;
  View<double*, CudaMemory> x{space, "x", (particles * dimensions)}, v{space, "v", x.size()},
      best{space, "best", x.size()}, best_value{space, "best value", particles};
  View<Leader*, CudaMemory> of_block{space, "leaders", blocks};
};

TwoKernelSwarm::TwoKernelSwarm(const SwarmOptions<double>& options) : data_(new Data{options}) {}

TwoKernelSwarm::~TwoKernelSwarm() = default;

double TwoKernelSwarm::minimize() {
  const Data& data = *data_;
  const SwarmOptions<double>& options = data.options;
  const double lower = options.lower.front(), upper = options.upper.front();
  const Swarm swarm{.x = data.x.data(),
                    .v = data.v.data(),
                    .best = data.best.data(),
                    .best_value = data.best_value.data(),
                    .particles = data.particles,
                    .dimensions = data.dimensions,
                    .lower = lower,
                    .upper = upper,
                    .cap = options.max_velocity * (upper - lower),
                    .inertia = options.inertia,
                    .cognitive = options.cognitive,
                    .social = options.social,
                    .random = Philox(options.seed)};
  cudaStream_t stream = data.space.stream();
  std::vector<Leader> of_block(data.blocks);
  Leader leader{};
  for (Index iteration = 0; iteration <= options.stop.max_iterations; ++iteration) {
    move_particles<<<dim3(data.blocks, data.dimensions), block, 0, stream>>>(swarm, leader.particle,
                                                                             iteration);
    check(cudaStreamSynchronize(stream), "moving");
    evaluate_particles<<<data.blocks, block, 0, stream>>>(swarm, iteration, data.of_block.data());
    check(cudaMemcpyAsync(of_block.data(), data.of_block.data(), of_block.size() * sizeof(Leader),
                          cudaMemcpyDeviceToHost, stream),
          "reading the leaders");
    check(cudaStreamSynchronize(stream), "evaluating");
    leader = of_block.front();
    for (const Leader& other : of_block) leader = better(leader, other);
  }
  check(cudaGetLastError(), "launching");
  return leader.value;
}

}  // namespace refrain::perf
