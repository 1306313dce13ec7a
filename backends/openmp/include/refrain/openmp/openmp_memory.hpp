#pragma once

#include <refrain/core/base/layout.hpp>

namespace refrain {

/// The memory of the OpenMP space. Host code may index it.
struct OpenMPMemory {
  using Layout = LayoutRight;
  static constexpr bool host_accessible = true;
};

}  // namespace refrain
