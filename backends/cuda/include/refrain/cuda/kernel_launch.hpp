#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/function_ref.hpp>

struct CUstream_st;  // so that a plain C++ file needs no CUDA header

namespace refrain::detail::cuda {

/// A `cudaStream_t`.
using Stream = CUstream_st*;

/// How to launch a kernel.
struct LaunchShape {
  int blocks = 1;
  int threads = 1;
  /// The dynamic shared memory of each block.
  int shared_bytes = 0;
  /// It may start before the previous kernel ends, as it begins with `await_previous_kernel`.
  bool overlapped = false;
  bool cooperative = false;
  bool one_cluster = false;
};

/// A launch, without its types.
struct KernelLaunch {
  std::string_view label;
  const void* kernel;
  LaunchShape shape;
  /// The address of each argument, for the length of the call.
  const void* const* arguments;
  /// The size of each, for good.
  std::span<const std::size_t> sizes;
  /// `launch_on`, from the same program or plugin as the kernel. Each may have a CUDA runtime of
  /// its own, which knows only its own kernels.
  void (*launcher)(Stream, const KernelLaunch&) = nullptr;
};

void launch_on(Stream stream, const KernelLaunch& launch);
void copy_on(Stream stream, void* to, const void* from, std::size_t bytes);

/// What takes a queue's work in place of its stream, to make a graph of it.
class LaunchSink {
 public:
  virtual ~LaunchSink() = default;

  /// The stream for native work.
  virtual Stream stream() const = 0;
  virtual void launch(KernelLaunch launch) = 0;
  // As in Queue.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void run_native(const NativeCall& call) = 0;
  virtual void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) = 0;
};

}  // namespace refrain::detail::cuda
