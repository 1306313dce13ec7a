#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <refrain/core/backend/detail/operation.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {

/// The kernels and copies that some operations would queue, with their arguments.
class LaunchList final : public LaunchSink {
 public:
  /// Lists the operations in place of what it had, and queues nothing. False if they are more than
  /// a chain of patterns and copies.
  bool list(DeviceQueue& queue, std::span<const Operation> operations) {
    calls_.clear();
    arguments_.clear();
    signature_.clear();
    complete_ = true;
    const DeviceQueue::Redirection redirection(queue, *this);
    for (const Operation& operation : operations) {
      if (operation.parts) return false;
      operation.enqueue();
      if (!complete_) return false;
    }
    return true;
  }

  /// The kernels in order, with 0 for a copy.
  Signature& signature() { return signature_; }

  /// Gives these arguments to the `nodes` of an executable that has those of `previous`, which has
  /// the same signature. False if CUDA refuses.
  bool patch(const Executable& executable, std::span<const cudaGraphNode_t> nodes,
             const LaunchList& previous) {
    for (std::size_t k = 0; k < calls_.size(); ++k) {
      const Call& call = calls_[k];
      if (call.kernel == nullptr) {  // always, as an old address may now be another allocation
        if (!executable.patch_copy(nodes[k], call.to, call.from, call.bytes)) return false;
        continue;
      }
      const Call& old = previous.calls_[k];
      const std::byte* argument = arguments_.data() + call.begin;
      if (call.shape == old.shape &&
          std::memcmp(argument, previous.arguments_.data() + old.begin, call.end - call.begin) == 0)
        continue;
      addresses_.clear();
      for (const std::size_t size : call.sizes)
        addresses_.push_back(std::exchange(argument, argument + size));
      if (!executable.patch_kernel(nodes[k],
                                   {{}, call.kernel, call.shape, addresses_.data(), call.sizes}))
        return false;
    }
    return true;
  }

  Stream stream() const override { return nullptr; }
  void launch(KernelLaunch launch) override {
    if (launch.launcher != launch_on) complete_ = false;  // this runtime could not patch it
    const std::size_t begin = arguments_.size();
    for (std::size_t k = 0; k < launch.sizes.size(); ++k) {
      const auto* argument = static_cast<const std::byte*>(launch.arguments[k]);
      arguments_.insert(arguments_.end(), argument, argument + launch.sizes[k]);
    }
    calls_.push_back({launch.kernel, launch.shape, launch.sizes, begin, arguments_.size()});
    signature_.push_back(reinterpret_cast<std::uintptr_t>(launch.kernel));
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    calls_.push_back({.to = to, .from = from, .bytes = bytes});
    signature_.push_back(0);
  }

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
