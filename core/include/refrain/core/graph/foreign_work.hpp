#pragma once

// Work that is not made of patterns: other libraries' calls, and the host's own.

#include <concepts>
#include <functional>
#include <string_view>
#include <utility>

#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

/// What the library knows of a native function.
struct NativeTraits {
  /// Branches whose native work has the same one run in order.
  const void* workspace = nullptr;
  /// As in NativeCall.
  bool knows_stream = false;
  /// Whether it reads nothing of its caller's, so that a StaticGraph may call it later.
  bool owns_arguments = false;
};

void submit_native(Queue& queue, std::string_view label, std::function<void()> work,
                   const NativeTraits& traits = {});
void submit_host_task(Queue& queue, std::string_view label, std::function<void()> task);

}  // namespace detail

/// Puts another library's calls, or hand-written kernels, in order with the space's work. It calls
/// `work(space)`, which on a GPU must queue them on `space.stream()`. That function may do nothing
/// but queue: waiting or allocating in it throws. It can be recorded, and is then called later and
/// any number of times, so it must capture by value.
template <ExecutionSpace Space, std::copy_constructible Work>
void native(const Space& space, std::string_view label, Work work) {
  static_assert(std::invocable<const Work&, const Space&>,
                "a native function takes (const Space&), and is not mutable");
  detail::submit_native(space.queue(), label, [space, call = std::move(work)] { call(space); });
}

/// Runs host code in order with the space's work. It waits for the queue, and then calls `task()`
/// on this thread, where anything is allowed. It can be recorded: each launch then waits and calls
/// the recording's copy of `task`, and the host drives any loop around it.
template <ExecutionSpace Space, std::invocable Task>
  requires std::copy_constructible<Task>
void host_task(const Space& space, std::string_view label, Task task) {
  detail::submit_host_task(space.queue(), label, std::move(task));
}

}  // namespace refrain
