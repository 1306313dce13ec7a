#pragma once

// The handling of segmentation faults, bus errors and integer division by zero.

#include <memory>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/error.hpp>

#include "blocks.hpp"

namespace refrain::detail::checked {

/// Queued work followed a pointer to where it may not go.
class Fault : public Error {
 public:
  using Error::Error;
  static Fault out_of_bounds(const Block& block) {
    return Fault("a pointer went out of the bounds of " + block.name());
  }
  static Fault freed(std::string_view label) {
    return Fault("a pointer or an unmanaged View leads into View " + in_quotes(label) +
                 ", which has been freed; keep a copy of the View until its work is queued, or "
                 "for as long as a recording uses it");
  }
};

/// Takes over SIGSEGV, SIGBUS and SIGFPE, unless it has them. What is not the space's goes on to
/// the handler that was there before. So does host code's access to a block, after a line that
/// names its View: nothing can be thrown into that code.
void watch_for_faults();

/// While it lives, this thread's faults in a block go to `try_open`, which says if it has opened
/// it.
class FaultHandler : Immovable {
 public:
  FaultHandler();
  virtual ~FaultHandler();

  virtual bool try_open(const std::shared_ptr<Block>& block) = 0;
};

/// Calls `work`. Any other fault in it abandons its frames and is thrown from here.
void catching_faults(FunctionRef<void()> work);

/// Calls `leave`, which switches to another stack and later back, and keeps this stack's recovery
/// point.
void across_stacks(FunctionRef<void()> leave);

}  // namespace refrain::detail::checked
