#pragma once

#include <memory>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/space.hpp>

namespace refrain {

/// Marks a scope as a named range for the space's profiler: NVTX on a GPU, and Kokkos Tools on
/// KokkosSpace. It does not wait. Inside `record` it covers the recording, not the launches.
class ProfileRegion {
 public:
  /// Opens the range, which the destructor closes. Ranges nest, on each thread.
  template <ExecutionSpace Space>
  [[nodiscard]] ProfileRegion(const Space& space, std::string_view name)
      : queue_(space.queue().shared_from_this()), range_(*queue_, name) {}

 private:
  std::shared_ptr<const detail::Queue> queue_;
  detail::ProfiledRange range_;
};

}  // namespace refrain
