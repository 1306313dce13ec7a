#pragma once

// What the host must know of a program to launch it as one kernel.

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <refrain/core/base/detail/kernel_exit.hpp>
#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda/geometry.hpp>

namespace refrain::detail::cuda {

/// Why a program of this type can have no fused kernel, or empty.
template <class Program>
constexpr std::string_view fusion_obstacle() {
  constexpr std::size_t parameter_bytes = 32764;
  if (Program::outline.has_recording) return "one of its steps is a recording";
  // 64 values must fit in shared memory.
  if (Program::outline.reduction_bytes > 512) return "it reduces a value of over 512 bytes";
  if (sizeof(Program) + sizeof(Scratch) + 64 > parameter_bytes)
    return "its steps capture more than a kernel's parameters can hold";
  return {};
}

/// How many threads a step can use at once.
template <class Step>
Index threads_of([[maybe_unused]] const Step& step) {
  Index threads = 0;
  if constexpr (requires { step.domain; })
    threads = (threads_for(bound_of(step.domain)) + warp_size - 1) & -warp_size;
  else if constexpr (requires { step.members; })
    inspect(step.members, [&](const auto& member) { threads += threads_of(member); });
  else if constexpr (IsTable<Step>)
    for (Index k = 0, group = 0; k < step.size(); ++k) {
      threads = std::max(threads, group += threads_of(step[static_cast<int>(k)]));
      if (step.detail_ends_group(static_cast<int>(k))) group = 0;
    }
  return threads;
}

/// Whether a condition, length or update of the program has captured the GPU's memory.
template <class Program>
bool control_reaches_memory(const DeviceQueue& queue, const Program& program) {
  bool reaches = false;
  inspect(program, [&](const auto& step) {
    if constexpr (requires { step.condition; }) reaches |= queue.reaches_memory(step.condition);
    if constexpr (requires { step.update; }) reaches |= queue.reaches_memory(step.update);
    if constexpr (requires { step.domain.bound; })
      reaches |= queue.reaches_memory(step.domain.length);
  });
  return reaches;
}

/// The queue's Scratch for a fused kernel. Code that is linked or debugged on the device may have
/// stack that is not counted.
inline Scratch scratch_for(DeviceQueue& queue, [[maybe_unused]] const void* kernel) {
  Scratch scratch = queue.scratch();
#if defined(__CUDACC_RDC__) || defined(__CUDACC_DEBUG__)
  scratch.alarm.expects_checks = true;
#else
  scratch.alarm.expects_checks = queue.traits(kernel).stack_bytes >= check_stack_bytes;
#endif
  return scratch;
}

}  // namespace refrain::detail::cuda
