#pragma once

#include <concepts>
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
  /// The answer, which is also what it converts to.
  bool usable = false;
  /// What it would run on, or why it cannot.
  std::string reason;

  explicit operator bool() const { return usable; }
};

namespace detail {
/// Stands for any kernel body in the concept below.
struct AnyBody {};
}  // namespace detail

/// An in-order queue and a kind of memory. Copies share the queue, on which the calls of
/// several threads take turns.
///
/// `queue` and the `launch_` members are for core to call, with any of the <domains.hpp>.
/// - `launch_for(label, domain, body, extra...)` queues `body(member, extra...)`.
/// - `launch_reduce(label, domain, reducer, body, result, extra...)` queues `body(member, extra...,
///   partial)` and leaves the total in the space's memory.
/// - `launch_scan(label, domain, reducer, body, total)` queues a `parallel_scan` over a Linear
///   domain. `total` is in the space's memory, or null.
///
/// A space may add the members described at `record`, `StaticGraph`, `run` and `Capacity`, and in
/// <collective.hpp>.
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

/// How a space would like work over Teams to be cut. No result depends on it beyond rounding.
struct Capacity {
  /// The largest team that it grants.
  int lanes = 1;
  /// The lanes that it runs at once, over all teams.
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
  /// "host", "region", "stream", "graph" or "fused"; for a recording, "graph" or "replay".
  std::string lowering;
  /// A phrase for people to read.
  std::string reason;
  /// Whether the calling thread takes part in the control flow, so that `run` may wait.
  bool host_driven = true;
};

namespace detail {

inline std::string summary(const Plan& plan) { return plan.lowering + ": " + plan.reason; }

}  // namespace detail
}  // namespace refrain
