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
    /// A lane added to a reduction's total in what may be a loop that was shared out by hand.
    own_share,
  };

  Kind kind = Kind::none;
  Index got = 0, limit = 0;
};

[[noreturn]] void fail(const KernelFault& fault, std::string_view label = {});
/// What `fail` would throw, or null if there is no fault.
std::exception_ptr error_of(const KernelFault& fault);

/// Where a device's kernel leaves a fault.
struct Alarm {
  static constexpr Index spare_bytes = Index{2} << 20;

  /// In memory that the host can read.
  KernelFault* fault = nullptr;
  /// Set by a thread that leaves its kernel early, which others may then not wait for.
  int* halted = nullptr;
  /// Stands in for scratch that a team does not have, where its threads cannot leave.
  std::byte* spare = nullptr;

  /// The first fault is the one that is kept.
  REFRAIN_FUNCTION void raise(const KernelFault& found) const {
#ifdef REFRAIN_DETAIL_ON_DEVICE
    if (fault == nullptr) end_context();
    if (fault->kind == KernelFault::Kind::none) *fault = found;
#else
    fail(found);
#endif
  }

  /// The last resort.
  REFRAIN_FUNCTION static void end_context() {
#ifdef __CUDA_ARCH__
    __trap();
#else
    __builtin_trap();
#endif
  }
};

}  // namespace refrain::detail
