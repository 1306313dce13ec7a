// NVTX is a header, and does nothing unless a profiler has attached itself.

#include <string>

#include <refrain/cuda/device_queue.hpp>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define REFRAIN_DETAIL_NVTX(call) call
#else
#define REFRAIN_DETAIL_NVTX(call)
#endif

namespace refrain::detail::cuda {

void DeviceQueue::open_range([[maybe_unused]] std::string_view label) const {
  REFRAIN_DETAIL_NVTX(nvtxRangePushA(std::string(label).c_str()));
}

void DeviceQueue::close_range() const noexcept { REFRAIN_DETAIL_NVTX(nvtxRangePop()); }

}  // namespace refrain::detail::cuda
