#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <refrain/core/backend/detail/operation.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {

/// The kernels and copies that some operations would queue, with their arguments.
class Listing final : public LaunchSink {
 public:
  /// Lists the operations in place of what it had, and queues nothing. False if they are more than
  /// a chain of patterns and copies.
  bool list(DeviceQueue& queue, std::span<const Operation> operations);

  /// The kernels in order, with 0 for a copy.
  Signature& signature() { return signature_; }

  /// Gives these arguments to the `nodes` of an executable that has those of `previous`, which has
  /// the same signature. False if CUDA refuses.
  bool patch(const Executable& executable, std::span<const cudaGraphNode_t> nodes,
             const Listing& previous);

  Stream stream() const override { return nullptr; }
  void launch(KernelLaunch launch) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void run_native(const NativeCall&) override { complete_ = false; }
  void run_branches(std::size_t, FunctionRef<void(std::size_t)>) override { complete_ = false; }

 private:
  struct Call {
    const void* kernel = nullptr;
    LaunchShape shape = {};
    std::span<const std::size_t> sizes = {};
    /// Where its arguments lie in `arguments_`.
    std::size_t begin = 0, end = 0;
    /// A copy's arguments.
    void* to = nullptr;
    const void* from = nullptr;
    std::size_t bytes = 0;
  };

  std::vector<Call> calls_;
  std::vector<std::byte> arguments_;
  Signature signature_;
  /// Room for the addresses of one kernel's arguments.
  std::vector<const void*> addresses_;
  bool complete_ = true;
};

}  // namespace refrain::detail::cuda
