#pragma once

#include <malloc.h>

#include "support.hpp"

#if defined(REFRAIN_HAS_CUDA) && defined(__CUDACC__)
#include <cuda_runtime_api.h>
#endif

namespace test {

struct Usage {
  Index host = 0, device = 0;
};

template <class Space>
Usage bytes_in_use(const Space& space) {
  space.fence();
  const struct mallinfo2 heap = mallinfo2();
  Usage usage{.host = static_cast<Index>(heap.uordblks + heap.hblkhd)};
#if defined(REFRAIN_HAS_CUDA) && defined(__CUDACC__)
  if constexpr (rf::detail::SpaceWith<Space, rf::CudaMemory>) {
    std::size_t free = 0, total = 0;
    REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
    usage.device = static_cast<Index>(total - free);
  }
#endif
  return usage;
}

}  // namespace test
