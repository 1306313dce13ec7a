#include <exception>

#include <refrain/core/base/error.hpp>
#include <refrain/core/graph/static_graph.hpp>
#include <refrain/core/recorder.hpp>

#include "../backend/queue_access.hpp"

namespace refrain {
namespace detail {
namespace {

/// Holds back the work of one call's body, and gives it to the cache in segments.
class DeferringRecorder final : public Recorder {
 public:
  DeferringRecorder(Queue& queue, std::string_view label, GraphCache& cache,
                    StaticGraph::Counters& counters, Operations& spare_operations)
      : Recorder(queue, label, Mode::deferring),
        cache_(cache),
        counters_(counters),
        spare_operations_(spare_operations),
        outer_counts_(DeferredCounts::open(&counts_)) {}
  ~DeferringRecorder() override { DeferredCounts::open(outer_counts_); }

  void add(Operation&& operation) override {
    if (operation.host_driven) {
      flush();
      const Suspension suspension;
      operation.enqueue();
    } else {
      hold();
      Recorder::add(std::move(operation));
    }
  }

  void add_native(Operation&& operation) override {
    hold();
    if (overtaken()) drop();
    const std::size_t held = operations().size();
    const Suspension suspension;
    const Finally afterwards([held, this] {
      if (operations().size() != held + 1) note_disturbance();
    });
    cache_.run_native(operations(), std::move(operation), branching > 0);
  }

  void flush() override {
    {
      const std::lock_guard lock(queue().access());
      if (overtaken()) drop();
      thread_tripwire.reset();
      if (failure_) {
        discard();
        std::rethrow_exception(std::exchange(failure_, nullptr));
      }
      submit();
    }
    counts_.settle();
  }

  /// What goes wrong is kept for the thread whose work it is.
  bool flush_for_another_thread() override {
    if (cache_.bound_to_thread()) return false;
    try {
      overtaken_ = overtaken();
      overtaken_ || failure_ ? discard() : submit();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return true;
  }

 private:
  /// Only capturing the stream detects a call through CUDA's driver API, as cuFFT makes. That costs
  /// half a microsecond and makes other threads' use of the default stream fail, so it is done only
  /// for this many calls.
  static constexpr Index closely_watched_calls = 16;

  bool holding() const { return queue().access().holder == this; }

  bool overtaken() {
    return saw_bare_call() || overtaken_ || (!operations().empty() && cache_.overtaken());
  }

  void hold() {
    if (holding()) return;
    if (!thread_tripwire) thread_tripwire = queue().watch_thread();
    if (counters_.calls <= closely_watched_calls) stream_tripwire = queue().watch_stream();
    operations().swap(spare_operations_);
    queue().access().holder = this;
  }

  /// Gives the held operations.
  Operations end_segment() {
    queue().access().holder = nullptr;
    queue().access().announce();
    note_disturbance();
    return std::exchange(operations(), {});
  }

  void submit() {
    if (!holding()) return;
    Operations segment = end_segment();
    switch (const Suspension suspension; cache_.submit(segment)) {
      case GraphCache::Outcome::refreshed: ++counters_.refreshed; break;
      case GraphCache::Outcome::built: ++counters_.built; break;
      case GraphCache::Outcome::direct: ++counters_.direct; break;
    }
    segment.clear();
    spare_operations_ = std::move(segment);
  }

  void discard() {
    if (!holding()) return;
    end_segment();
    cache_.discard();
  }

  /// The held work cannot run, as a bare call may have freed its memory.
  [[noreturn]] void drop() {
    overtaken_ = false;
    thread_tripwire.reset();
    discard();
    fail_bare_call();
  }

  GraphCache& cache_;
  StaticGraph::Counters& counters_;
  Operations& spare_operations_;
  /// Deferred work may hold the bare address of memory that the body drops.
  DeferredCounts counts_;
  DeferredCounts* outer_counts_;
  bool overtaken_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void GraphCache::run_native(Operations& held, Operation&& call, bool) {
  replay(std::exchange(held, {}));
  call.enqueue();
}

}  // namespace detail

void StaticGraph::run(detail::FunctionRef<void()> body) {
  if (!queue_) detail::fail("StaticGraph", {}, "it was moved from");
  const bool collected = detail::Turn(*queue_, "StaticGraph", label_).recorder() != nullptr;
  const detail::Recorder* outer = detail::Recorder::current();
  ++counters_.calls;
  const detail::ProfiledRange range(*queue_, label_);
  if (!cache_ || collected ||
      (outer != nullptr && outer->mode() != detail::Recorder::Mode::deferring)) {
    ++counters_.direct;
    return body();
  }

  detail::DeferringRecorder recorder(*queue_, label_, *cache_, counters_, spare_operations_);
  try {
    body();
  } catch (...) {
    recorder.flush();
    throw;
  }
  recorder.flush();
  if (recorder.mode() == detail::Recorder::Mode::bypassed) ++counters_.direct;
}

}  // namespace refrain
