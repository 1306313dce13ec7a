#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/cuda/device_scope.hpp>
#include <refrain/cuda/gpu.hpp>

#include "driver.hpp"

namespace refrain::detail::cuda {

void check(cudaError_t status, std::string_view doing, std::string_view label, const char* file,
           int line) {
  if (status == cudaSuccess) return;
  ignore(status);
  const std::string path = file;
  fail(doing, label, cudaGetErrorString(status), " (", cudaGetErrorName(status), " at ",
       path.substr(path.find_last_of('/') + 1), ":", line, ")");
}

/// What waits for the captures on one GPU to end.
struct Gpu::Disposals {
  std::mutex mutex;
  int captures = 0;
  std::vector<std::pair<Gpu, std::function<void()>>> waiting;

  void drain(std::unique_lock<std::mutex>) noexcept {
    if (captures > 0) return;
    for (const auto& [gpu, call] : std::exchange(waiting, {})) gpu.dispose(call);
  }
};

struct DisposalsByDevice {
  std::mutex mutex;
  std::map<int, Gpu::Disposals> of;
};

Gpu::Gpu(int device) : device_(device) {
  const DeviceScope scope(device);
  check(cudaFree(nullptr), "starting the GPU");  // which makes its context current
  context_ = driver().current_context();
  unsigned long long id = 0;
  driver().context_id(context_, &id);
  generation_ = id;
  auto& all = the<DisposalsByDevice>();
  const std::lock_guard lock(all.mutex);
  disposals_ = &all.of[device];
}

bool Gpu::lost() const noexcept {
  unsigned long long id = 0;
  return driver().context_id(context_, &id) != CUDA_SUCCESS || id != generation_;
}

void Gpu::dispose(const std::function<void()>& destroy) const noexcept {
  if (lost()) return;
  try {
    const DeviceScope scope(device_);
    destroy();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): CUDA has shut down
  }
}

void Gpu::outside_captures(std::function<void()> call) const noexcept {
  if (lost()) return;
  std::unique_lock lock(disposals_->mutex);
  disposals_->waiting.emplace_back(*this, std::move(call));
  disposals_->drain(std::move(lock));
}

void Gpu::dispose_when_idle(std::function<void()> destroy) const noexcept {
  outside_captures([destroy = std::move(destroy)] {
    ignore(cudaDeviceSynchronize());
    destroy();
  });
}

void DeviceScope::fail_lost() {
  fail("CUDA cannot run", {},
       "cudaDeviceReset has ended this space, with its Views; make a new space");
}

Gpu::Capturing::Capturing(const Gpu& gpu) : gpu_(gpu) {
  const std::lock_guard lock(gpu.disposals_->mutex);
  ++gpu.disposals_->captures;
}

Gpu::Capturing::~Capturing() {
  std::unique_lock lock(gpu_.disposals_->mutex);
  --gpu_.disposals_->captures;
  gpu_.disposals_->drain(std::move(lock));
}

}  // namespace refrain::detail::cuda
