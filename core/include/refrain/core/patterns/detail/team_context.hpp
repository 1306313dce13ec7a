#pragma once

// What a Team keeps track of, for one lane. A team has threads, and each thread has vector lanes. A
// backend runs every lane of every thread, and numbers them thread by thread.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <refrain/core/backend/memory.hpp>
#include <refrain/core/base/detail/kernel_fault.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain::detail {

/// Which lanes are running the code at hand together.
enum class Level : std::uint8_t { team, thread, lane };

/// The memory that a team was promised.
struct TeamScratch {
  std::byte* data = nullptr;
  Index bytes = 0;
};

/// One lane's part of a total that several lanes add to. Code that they all run adds the same in
/// each, so only the first lane's additions count. Inside a loop that they divide, every lane's
/// count. So each lane but the first swaps `own` into `partial` for the length of such a loop.
template <class T>
struct LanePartial {
  T partial, own;

  REFRAIN_FUNCTION explicit LanePartial(const T& identity) : partial(identity), own(identity) {}

  /// What this lane has added, if it is number `lane` among them.
  REFRAIN_FUNCTION T of_lane(int lane) const {
    if (lane == 0) return partial;
    return own;
  }
};

/// A type-erased reference to a LanePartial, or to none.
struct ErasedPartial {
  void *partial = nullptr, *own = nullptr;
  std::size_t bytes = 0;
  bool may_have_padding = false;

  ErasedPartial() = default;
  template <class T>
  REFRAIN_FUNCTION ErasedPartial(LanePartial<T>& lane)
      : partial(&lane.partial),
        own(&lane.own),
        bytes(sizeof(T)),
        may_have_padding(!std::is_arithmetic_v<T>) {}

  REFRAIN_FUNCTION void take_own() const {
    if (bytes > 0) __builtin_memcpy(partial, own, bytes);
  }
  REFRAIN_FUNCTION void keep_own() const {
    if (bytes > 0) __builtin_memcpy(own, partial, bytes);
  }
  /// Gives the padding of `own` some value. A GPU's compiler may otherwise take a copy of it for
  /// different.
  REFRAIN_FUNCTION void pin_padding() const {
#ifdef __CUDA_ARCH__
    for (std::size_t k = 0; may_have_padding && k + 2 <= bytes; k += 2) {
      std::uint16_t half = 0;
      __builtin_memcpy(&half, static_cast<std::byte*>(own) + k, 2);
      asm("" : "+h"(half));
      __builtin_memcpy(static_cast<std::byte*>(own) + k, &half, 2);
    }
#endif
  }
  REFRAIN_FUNCTION bool has_more_than_own() const {
    bool more = false;
    for (std::size_t k = 0; k < bytes; ++k)
      more |= static_cast<const std::byte*>(partial)[k] != static_cast<const std::byte*>(own)[k];
    return more;
  }
};

/// The state that one lane's copies of a Team share. Once the body is inlined, it is optimised
/// away.
struct TeamContext {
  TeamScratch scratch = {};
  Alarm alarm = {};
  /// Whether the lane may exit its kernel at a fault, or must go on to barriers that others wait
  /// at.
  bool may_leave = false;
  /// A thread has 2 to the power of this many lanes.
  int vector_bits = 0;
  Level level = Level::team;

  /// The total of a reduction over teams, and that of the `reduce` that the threads are sharing.
  ErasedPartial of_kernel = {}, of_team = {};
  /// Whether the body has asked for `lane()` outside the team's loops. What a thread adds to the
  /// total there may then be a share of its own, of which only thread 0's would count.
  bool knows_lane = false;

  REFRAIN_FUNCTION void tell_lane(int lane) {
    if (knows_lane) return;
    knows_lane = true;
    watch_additions(lane);
  }
  /// Forgets what was added so far, which was the same on every thread.
  REFRAIN_FUNCTION void watch_additions(int lane) const {
    if (!is_watched(lane)) return;
    of_kernel.pin_padding();
    of_kernel.take_own();
  }
  /// Raises a fault if a thread other than 0 has added to the total since then.
  REFRAIN_FUNCTION void check_additions(int lane) const {
    if (is_watched(lane) && of_kernel.has_more_than_own())
      alarm.raise({KernelFault::Kind::own_share});
  }
  /// For the end of the body.
  REFRAIN_FUNCTION void settle(int lane) {
    check_additions(lane);
    knows_lane = false;
  }

 private:
  REFRAIN_FUNCTION bool is_watched(int lane) const {
    return knows_lane && lane != 0 && lane >> vector_bits << vector_bits == lane;
  }
};

/// How many threads or lanes divide a loop, and this one's rank among them.
struct Sharers {
  int rank, count;
};

/// One thread's or lane's indices of [begin, end), stepped through without overflow.
template <std::integral I>
struct LaneIndices {
  using Count = std::common_type_t<I, int>;
  using Unsigned = std::make_unsigned_t<Count>;

  REFRAIN_FUNCTION LaneIndices(Count begin, Count end, Sharers sharers)
      : step(static_cast<Count>(sharers.count)),
        first(static_cast<Count>(Unsigned(begin) + Unsigned(sharers.rank))),
        last_from(end < lowest<Count> + step ? lowest<Count> : end - step),
        any(begin < end && Unsigned(sharers.rank) < Unsigned(end) - Unsigned(begin)) {}

  Count step, first;
  /// An index at or beyond this is its last.
  Count last_from;
  bool any;
};

/// The join of the values before one, and of all.
template <class T>
struct Prefix {
  T before, total;

  /// Takes in the total of as many values again, which come after these or are `earlier`.
  REFRAIN_DETAIL_EITHER_SIDE
  template <class R>
  REFRAIN_FUNCTION void widen(const R& reducer, const T& other, bool earlier) {
    if (earlier) before = reducer.join(other, before);
    total = earlier ? reducer.join(other, total) : reducer.join(total, other);
  }
};

/// What a backend gives each lane of a team, here for a team of one.
template <class M = Host>
struct OneLane {
  using Memory = M;

  REFRAIN_FUNCTION static int lane() { return 0; }
  REFRAIN_FUNCTION static int size() { return 1; }
  /// The lanes of this one's thread.
  REFRAIN_FUNCTION static OneLane of_thread(int /*vector_bits*/) { return {}; }
  REFRAIN_FUNCTION static void barrier() {}
  REFRAIN_DETAIL_EITHER_SIDE
  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    body(arguments...);
  }
  /// Gives each lane the same join of all their values, in which lane 0's comes first.
  template <class R, class T>
  REFRAIN_FUNCTION static T join(const R&, const T& value) {
    return value;
  }
  /// Joins them in order.
  REFRAIN_DETAIL_EITHER_SIDE
  template <class R, class T>
  REFRAIN_FUNCTION static Prefix<T> scan(const R& reducer, const T& value) {
    return {reducer.identity(), value};
  }
};

/// Joins lanes' values into a copy of the first.
template <class T>
struct KeepFirst {
  T own;
  REFRAIN_FUNCTION T identity() const { return own; }
  REFRAIN_FUNCTION static T join(const T& first, const T&) { return first; }
};

}  // namespace refrain::detail
