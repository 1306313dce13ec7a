#pragma once

#include <atomic>
#include <exception>

#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain::detail::kokkos {

/// The first exception of a kernel on the host. One that left a thread of Kokkos's would end the
/// program.
struct HostFailure {
  std::atomic<bool> happened = false;
  std::exception_ptr thrown;
};

/// Does a worker's part of a kernel, unless a part has failed. A device ignores `failure`.
template <class Work>
REFRAIN_FUNCTION void in_kernel([[maybe_unused]] HostFailure* failure, const Work& work) {
#ifdef REFRAIN_DETAIL_ON_DEVICE
  work();
#else
  if (failure->happened) return;
  const KernelScope scope(Kernel::parallel);
  try {
    work();
  } catch (...) {
    if (!failure->happened.exchange(true)) failure->thrown = std::current_exception();
  }
#endif
}

}  // namespace refrain::detail::kokkos
