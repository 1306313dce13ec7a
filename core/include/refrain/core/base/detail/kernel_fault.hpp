#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string_view>

#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

/// A mistake that shows only while a kernel runs. The host throws it at once. A device leaves it
/// for the next wait to throw.
struct KernelFault {
  enum class Kind : std::uint8_t {
    none,
    /// `up_to` was given the length `got`, beyond `limit`.
    length,
    /// A team asked for `got` bytes of scratch in all, and has `limit`.
    scratch,
    /// One thread of a team asked for scratch by itself.
    nested_scratch,
    /// The index `got` does not fit a body's parameter of `limit` bytes.
    narrow_index,
    /// A team's loop begins at `got`, which the type of its end cannot hold.
    narrow_end,
    /// A thread added to a reduction's total what may be a share of its own.
    own_share,
    /// A REFRAIN_CHECK failed.
    check,
  };

  Kind kind = Kind::none;
  Index got = 0, limit = 0;
};

[[noreturn]] void fail(const KernelFault& fault, std::string_view label = {});
[[noreturn]] void fail_check(const char* message);

/// A fault on its way from a device to the host.
struct FaultRecord : KernelFault {
  static constexpr int message_bytes = 512;

  /// Set by the thread that writes the message of a check.
  int claimed = 0;
  char message[message_bytes] = {};
  /// Every `Alarm::halted` of the queue, which a failed check sets.
  int* halted[16] = {};

  void clear() {
    kind = Kind::none;
    claimed = 0;
    for (char& letter : message) letter = '\0';
  }
};

/// What `fail` would throw, or null if there is no fault.
std::exception_ptr error_of(const FaultRecord& fault);

/// The addresses through which a GPU kernel reports a fault.
struct Alarm {
  static constexpr Index spare_bytes = Index{2} << 20;

  /// In memory that the host can read.
  FaultRecord* fault = nullptr;
  /// Set by a thread that exits its kernel early, so that others do not wait for it.
  int* halted = nullptr;
  /// Holds the teams' scratch if that is too large for shared memory. Where threads cannot exit, it
  /// also stands in for scratch that a team did not reserve.
  std::byte* spare = nullptr;
  /// Whether a fused kernel may hold a REFRAIN_CHECK. Only then does it watch for threads that
  /// exit.
  bool expects_checks = false;

  /// Throws on the host. On a device it records the fault, unless there is one already.
  REFRAIN_FUNCTION void raise(const KernelFault& found) const {
#ifdef REFRAIN_DETAIL_ON_DEVICE
    if (fault == nullptr) end_context();
    if (fault->kind == KernelFault::Kind::none) static_cast<KernelFault&>(*fault) = found;
#else
    fail(found);
#endif
  }

  /// Traps, which destroys the CUDA context. It is for a fault that cannot be reported.
  REFRAIN_FUNCTION static void end_context() {
#ifdef __CUDA_ARCH__
    __trap();
#else
    __builtin_trap();
#endif
  }
};

}  // namespace refrain::detail
