#pragma once

#include <string>
#include <vector>

#include <refrain/core/base/cost.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/geometry.hpp>

namespace refrain::detail::cuda {

/// The largest block of a batch. Two fit on a multiprocessor, and one works while the other is at a
/// barrier.
inline constexpr int batch_threads = 512;

/// All that the launch of a batch depends on.
struct BatchNeeds {
  Index problems = 0;
  int multiprocessors = 0;
  /// The cost of its costliest body, and how many threads its widest step can use.
  Cost cost = Cost::unknown;
  Index threads = 0;
  /// Its steps over Teams, and the shared memory that its kernel has left for them.
  std::vector<Teams> teams = {};
  int shared_bytes = 0;
  KernelTraits kernel = {};
};

struct BatchChoice {
  /// Why the problems should run one after another, or empty.
  std::string obstacle;
  /// Without an obstacle, the block that each problem gets.
  LaunchShape shape = {};
};

BatchChoice choose_batch(const BatchNeeds& needs);

}  // namespace refrain::detail::cuda
