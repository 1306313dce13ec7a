#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <refrain/core/backend/detail/operation.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

/// A backend's graphs for one StaticGraph.
class GraphCache {
 public:
  /// From the fastest to the slowest.
  enum class Outcome : std::uint8_t { refreshed, built, direct };

  virtual ~GraphCache() = default;
  /// Ends a segment: queues the operations, none of which is host-driven, and says how.
  virtual Outcome submit(std::span<const Operation> operations) = 0;
  /// Calls a native function now, and orders its work after the `held` operations. It either takes
  /// those operations over, or, as suits a branch of `concurrently`, appends one to them.
  virtual void run_native(Operations& held, Operation&& call, bool in_branch);
  /// Ends a segment without queuing what was taken over.
  virtual void discard() noexcept {}
  /// Whether a bare call has come between what was taken over and what is still held.
  virtual bool overtaken() const { return false; }
  /// Whether only the thread that began the segment can end it.
  virtual bool bound_to_thread() const { return false; }
};

}  // namespace detail

/// Runs the body of an existing loop as a graph, which is reused from call to call. The body runs
/// at every call, so its arguments, extents, Views and operations may all change. Calls to CUDA or
/// other libraries go inside `native`; one outside it that overtakes the body's work makes this
/// throw.
///
/// On a backend with `graph_cache()`, such as CudaGraph, the body's work is held back and submitted
/// in segments. A segment ends with the body, and before each wait, host task and use of another
/// queue. Other backends just run the body.
class StaticGraph {
 public:
  /// Counts of how the work has been submitted.
  struct Counters {
    /// How often a body has run.
    Index calls = 0;
    /// Segments that needed a new graph.
    Index built = 0;
    /// Segments that ran as an earlier graph with new arguments.
    Index refreshed = 0;
    /// Segments and bodies that ran without a graph of this object's.
    Index direct = 0;
  };

  /// Makes a graph for the work of `space`. The label names it to a profiler.
  template <ExecutionSpace Space>
  explicit StaticGraph(const Space& space, std::string_view label = "static graph")
      : label_(label), queue_(space.queue().shared_from_this()) {
    if constexpr (requires { space.graph_cache(); }) cache_ = space.graph_cache();
  }

  /// Calls `body` and submits its work. All of that is queued on return, even if the body throws.
  /// It can be recorded.
  template <std::invocable Body>
  void operator()(Body&& body) {
    run([&] { std::forward<Body>(body)(); });
  }

  /// The totals since construction.
  Counters counters() const { return counters_; }

 private:
  void run(detail::FunctionRef<void()> body);

  std::string label_;
  std::shared_ptr<detail::Queue> queue_;
  std::unique_ptr<detail::GraphCache> cache_;
  Counters counters_;
  /// Empty, and kept from call to call for its capacity.
  detail::Operations spare_operations_;
};

}  // namespace refrain
