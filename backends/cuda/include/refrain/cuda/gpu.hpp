#pragma once

#include <cstdint>
#include <functional>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/layout.hpp>

struct CUctx_st;  // so that a plain C++ file needs no CUDA header

namespace refrain::detail::cuda {

/// A GPU's primary context. `cudaDeviceReset` ends it, with all that was made on it.
class Gpu {
 public:
  /// The caller has found the device usable.
  explicit Gpu(int device);

  int device() const { return device_; }
  CUctx_st* context() const { return context_; }
  /// It differs after each reset.
  std::uint64_t generation() const { return generation_; }
  /// Whether it has been reset, or the process is ending or is the child of a fork.
  bool lost() const noexcept;

  /// Calls `destroy` with the GPU current, unless it is lost.
  void dispose(const std::function<void()>& destroy) const noexcept;
  /// The same for a call that concerns all of the GPU's streams. It would invalidate a stream
  /// capture, so it is put off while any thread has one.
  void outside_captures(std::function<void()> call) const noexcept;
  /// The same, after `cudaDeviceSynchronize`. `cudaFree` is allowed to wait for the GPU, but is not
  /// promised to.
  void dispose_when_idle(std::function<void()> destroy) const noexcept;

  /// Lives for as long as a stream of the GPU is being captured.
  class Capturing : Immovable {
   public:
    explicit Capturing(const Gpu& gpu);
    ~Capturing();

   private:
    const Gpu& gpu_;
  };

  struct Disposals;

 private:
  int device_;
  CUctx_st* context_ = nullptr;
  std::uint64_t generation_ = 0;
  Disposals* disposals_;
};

}  // namespace refrain::detail::cuda

namespace refrain {

/// The device memory of the Cuda and CudaGraph spaces. Host code reaches it through `deep_copy`.
struct CudaMemory {
  /// The default layout of its Views: column-major, so that accesses coalesce.
  using Layout = LayoutLeft;
  /// Host code may not index its Views.
  static constexpr bool host_accessible = false;
  /// Freed allocations go to a memory pool.
  static constexpr bool detail_pooled = true;
};

}  // namespace refrain
