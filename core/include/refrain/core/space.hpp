#pragma once

#include <concepts>
#include <iosfwd>
#include <string>
#include <string_view>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/backend/memory.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain {

/// Whether a backend can run on this machine.
struct Availability {
  /// Whether it can run.
  bool usable = false;
  /// What it would run on, or why it cannot.
  std::string reason;

  /// Converts to `usable`.
  explicit operator bool() const { return usable; }
};

namespace detail {
/// Stands for any kernel body in the concept below.
struct AnyBody {};
}  // namespace detail

/// An execution space: an in-order queue of work, and the memory that its kernels use. Copies of a
/// space share the queue. Several threads may use it at once.
///
/// Users call `name()`, `available()` and `fence()`. The other members are for the library to call,
/// with any domain of `domains.hpp`:
/// - `queue()` returns the backend's `detail::Queue`.
/// - `launch_for(label, domain, body, extra...)` queues `body(member, extra...)` for each member of
///   the domain.
/// - `launch_reduce(label, domain, reducer, body, result, extra...)` queues `body(member, extra...,
///   partial)` and leaves the total in the space's memory.
/// - `launch_scan(label, domain, reducer, body, total)` queues a `parallel_scan` over a range of
///   indices. `total` is in the space's memory, or null.
///
/// The manual's page on writing a backend lists the members that a space may add.
template <class S>
concept ExecutionSpace = MemoryKind<typename S::Memory> && std::copy_constructible<S> &&
                         requires(const S space, std::string_view label, detail::Extent extent,
                                  Teams teams, detail::AnyBody body, Sum<int> sum, int* result) {
                           typename S::Team;
                           { S::name() } -> std::convertible_to<std::string_view>;
                           { S::available() } -> std::same_as<Availability>;
                           { space.queue() } -> std::convertible_to<detail::Queue&>;
                           space.fence();
                           space.launch_for(label, extent, body);
                           space.launch_for(label, teams, body);
                           space.launch_reduce(label, extent, sum, body, result);
                           space.launch_reduce(label, teams, sum, body, result);
                           space.launch_scan(label, extent, sum, body, result);
                         };

namespace detail {

/// A space whose kernels work on `Memory`.
template <class S, class Memory>
concept SpaceWith = ExecutionSpace<S> && std::same_as<typename S::Memory, Memory>;

// What an algorithm may ask of a space to lay out its work.

/// The parallelism that a space offers, by which algorithms size their teams. No result depends on
/// it beyond rounding.
struct Capacity {
  /// The largest team that it grants, in threads times vector lanes.
  int lanes = 1;
  /// The hardware threads that it runs at once, over all teams.
  Index threads = 1;
};

template <class Space>
Capacity capacity_of(const Space& space) {
  if constexpr (requires { space.capacity(); })
    return space.capacity();
  else
    return {};
}

}  // namespace detail

/// How a space runs a program or a recording, and why.
struct Plan {
  /// The way that the work is run. For a program it is "host", "region", "stream", "graph" or
  /// "fused"; for a batch it may also be "batch"; for a recording it is "graph" or "replay".
  std::string lowering;
  /// Why, in a phrase for people to read.
  std::string reason;
  /// Whether the calling thread takes part in the control flow, so that `run` may wait.
  bool host_driven = true;

  /// Prints the lowering and the reason.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Plan& plan) {
    return out << plan.lowering << ": " << plan.reason;
  }
};

namespace detail {

inline std::string summary(const Plan& plan) { return plan.lowering + ": " + plan.reason; }

}  // namespace detail
}  // namespace refrain
