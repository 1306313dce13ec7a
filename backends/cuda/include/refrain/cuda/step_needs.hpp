#pragma once

#include <string_view>

#include <refrain/core/portability.hpp>

namespace refrain::detail::cuda {

/// From this many indices a step runs for so long that a launch is nothing beside it. On an H100 a
/// 7-point stencil then gains more from a kernel of its own than from fusion.
inline constexpr Index long_step = Index{3} << 20;

/// A kernel that needs more than these is not cheap, whatever its body is marked as.
inline constexpr int hungry_registers = 96;

/// What a step needs as a kernel of its own.
struct StepNeeds {
  std::string_view label;
  /// How many threads it can use, and whether that is only the bound of an `up_to`.
  Index threads = 0;
  bool bounded = false;
  /// A thread's registers, and how many such threads a multiprocessor holds.
  int registers = 0;
  int resident_threads = 0;
};

}  // namespace refrain::detail::cuda
