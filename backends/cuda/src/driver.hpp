#pragma once

#include <cuda.h>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/cuda/vendor_library.hpp>

namespace refrain::detail::cuda {

/// The few calls of CUDA's driver that its runtime has no form of, or a slower one.
struct Driver : VendorLibrary {
  Driver() : VendorLibrary("CUDA cannot run", "cuda", 1) {}

  decltype(&cuCtxGetCurrent) get_context = REFRAIN_DETAIL_FIND(*this, cuCtxGetCurrent);
  decltype(&cuCtxSetCurrent) set_context = REFRAIN_DETAIL_FIND(*this, cuCtxSetCurrent);
  decltype(&cuCtxPushCurrent) push_context = REFRAIN_DETAIL_FIND(*this, cuCtxPushCurrent);
  decltype(&cuCtxGetId) context_id = REFRAIN_DETAIL_FIND(*this, cuCtxGetId);
  decltype(&cuLaunchKernelEx) launch = REFRAIN_DETAIL_FIND(*this, cuLaunchKernelEx);
  decltype(&cuStreamGetGreenCtx) green_context = REFRAIN_DETAIL_FIND(*this, cuStreamGetGreenCtx);
  decltype(&cuGreenCtxGetDevResource) share = REFRAIN_DETAIL_FIND(*this, cuGreenCtxGetDevResource);

  /// These order an event against all streams. They are null before CUDA 12.5.
  using ContextEvent = CUresult (*)(CUcontext, CUevent);
  ContextEvent record_context = reinterpret_cast<ContextEvent>(look_for("cuCtxRecordEvent"));
  ContextEvent make_context_wait = reinterpret_cast<ContextEvent>(look_for("cuCtxWaitEvent"));

  CUcontext current_context() const {
    CUcontext context = nullptr;
    get_context(&context);
    return context;
  }
};

inline const Driver& driver() { return the<Driver>(); }

}  // namespace refrain::detail::cuda
