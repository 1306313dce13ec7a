#pragma once

#include <csetjmp>
#include <cstddef>
#include <functional>
#include <span>

#include <refrain/core/base/detail/callables.hpp>

namespace refrain::detail::checked {

/// Zeroes the part of this stack that the next calls will use.
void scrub_stack();

/// A function on a stack of its own, which can stop midway and go on later, on the same thread.
class Fiber : Immovable {
 public:
  /// `body` must not return. The fiber may be destroyed whenever that has nothing to unwind.
  explicit Fiber(std::function<void()> body);
  ~Fiber();

  /// Runs the body until it calls `yield`.
  void resume();
  void yield();

 private:
  static void enter();

  std::function<void()> body_;
  std::span<std::byte> stack_;
  bool started_ = false;
  sigjmp_buf inside_, outside_;
  /// The resumer's stack, which AddressSanitizer must be told of.
  const void* outer_bottom_ = nullptr;
  std::size_t outer_bytes_ = 0;
};

}  // namespace refrain::detail::checked
