#pragma once

#include <cstddef>
#include <string_view>

#include <refrain/core/function_ref.hpp>
#include <refrain/cuda/launch_shape.hpp>

struct CUstream_st;  // so that a plain C++ file needs no CUDA header

namespace refrain::detail::cuda {

/// A `cudaStream_t`.
using Stream = CUstream_st*;

/// What a queue's work passes through while a graph is captured.
class Diversion {
 public:
  virtual ~Diversion() = default;

  /// The stream that takes the work.
  virtual Stream stream() const = 0;
  /// Gives the shape to launch the kernel with.
  virtual LaunchShape before_kernel(const void* kernel, LaunchShape shape) = 0;
  virtual void before_copy() = 0;
  /// As in Queue.
  virtual void run_native(std::string_view label, FunctionRef<void()> work) = 0;
  virtual void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) = 0;
};

}  // namespace refrain::detail::cuda
