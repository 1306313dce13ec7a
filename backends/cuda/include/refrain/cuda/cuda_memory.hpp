#pragma once

#include <refrain/core/base/layout.hpp>

namespace refrain {

/// A GPU's own memory. Host code reaches it through `deep_copy`.
struct CudaMemory {
  using Layout = LayoutLeft;
  static constexpr bool host_accessible = false;
  static constexpr bool detail_pooled = true;
};

}  // namespace refrain
