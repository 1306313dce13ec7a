#pragma once

// Tells the threads that a recording's body has started from all others. A new thread inherits the
// timer slack of the one that starts it, so a few microseconds more of that serve as a mark.

#include <sys/prctl.h>

#include <cstdint>

#include <refrain/core/base/detail/callables.hpp>

namespace refrain::detail {

/// Marks this thread while it lives, and with it every thread that this one starts meanwhile.
class Lineage : Immovable {
 public:
  explicit Lineage(std::uint64_t number)
      : usual_(prctl(PR_GET_TIMERSLACK)), mark_(usual_ + 1 + static_cast<long>(number % 4096)) {
    prctl(PR_SET_TIMERSLACK, mark_);
  }
  ~Lineage() { prctl(PR_SET_TIMERSLACK, usual_); }

  bool includes_this_thread() const { return prctl(PR_GET_TIMERSLACK) == mark_; }

 private:
  long usual_, mark_;
};

}  // namespace refrain::detail
