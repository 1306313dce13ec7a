#include <refrain/cuda/pattern_kernels.cuh>

namespace refrain::detail::cuda {

void DeviceQueue::copy_strided(const StridedCopy& copy) {
  launch_for_kernel(*this, "deep_copy", Extent{copy.count}, copy);
}

}  // namespace refrain::detail::cuda
