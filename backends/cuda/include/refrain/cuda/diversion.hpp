#pragma once

#include <cstddef>

#include <refrain/core/function_ref.hpp>
#include <refrain/core/queue.hpp>
#include <refrain/cuda/kernel_launch.hpp>

namespace refrain::detail::cuda {

/// What takes a queue's work in place of its stream, to make a graph of it.
class Diversion {
 public:
  virtual ~Diversion() = default;

  /// The stream for native work.
  virtual Stream stream() const = 0;
  virtual void launch(KernelLaunch launch) = 0;
  // As in Queue.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void run_native(const NativeCall& call) = 0;
  virtual void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) = 0;
};

}  // namespace refrain::detail::cuda
