#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <refrain/core/backend/detail/collective.hpp>
#include <refrain/core/backend/detail/operation.hpp>
#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/owner.hpp>

namespace refrain::detail {

class Lineage;

/// Intercepts the work that a queue is given, while it lives. A thread's recorders nest, and only
/// the innermost is active. What it has collected is touched only in a Turn.
class Recorder : Immovable {
 public:
  enum class Mode : std::uint8_t {
    /// For a user's code under `record`: work is collected, and what cannot be throws.
    recording,
    /// The same for the library's own code, which needs no watching and has no helper threads.
    assembling,
    /// For `StaticGraph`: work is collected, and submitted before what cannot be.
    deferring,
    /// For `native`: work goes to the queue, and what could not be collected throws.
    native,
    /// A deferring recorder that has stopped collecting, as the user now has direct access to the
    /// stream.
    bypassed,
  };

  Recorder(Queue& queue, std::string_view label, Mode mode);
  virtual ~Recorder();

  /// The innermost recorder of this thread, or null.
  static const Recorder* current();
  /// How many recorders the process has made so far.
  static std::uint64_t count();
  /// Calls `work` as if this thread had begun no recording since `count()` gave `earlier`.
  static void as_before(std::uint64_t earlier, FunctionRef<void()> work);
  /// Flushes this thread's recorder, before a call to the device that no graph could hold.
  static void flush_current();

  Queue& queue() const { return *queue_; }
  std::string_view label() const { return label_; }
  Mode mode() const { return mode_; }
  bool defers() const { return mode_ == Mode::deferring || mode_ == Mode::bypassed; }
  bool collects() const { return mode_ != Mode::native && mode_ != Mode::bypassed; }
  bool on_this_thread() const;
  /// The CPU-time clock of the thread that made it.
  clockid_t thread_clock() const;
  bool made_in_kernel() const { return made_in_kernel_; }

  /// What was collected and not yet submitted.
  Operations& operations() { return operations_; }
  virtual void add(Operation&& operation) { operations_.push_back(std::move(operation)); }
  /// The same for a user's native function, which may read the caller's variables.
  virtual void add_native(Operation&& operation) { add(std::move(operation)); }
  /// Returns what was collected. Throws if the body called the device outside `native`.
  Operations finish();

  /// Called before an operation that cannot be collected: flushes if deferring, and otherwise
  /// throws. `why` says what the operation does, and the remedy.
  void interrupt(std::string_view operation, std::string_view label, std::string_view why);
  /// Called before the user is handed a way to queue work that no recorder would see, such as the
  /// stream.
  void bypass(std::string_view operation);
  /// Submits what a deferring recorder has collected.
  virtual void flush() {}
  /// Flushes from another thread, or returns false if only this recorder's own thread can.
  virtual bool flush_for_another_thread() { return true; }
  /// Whether the calling thread may add to this, given whether the body seems to be waiting for it.
  /// Only one that was started by this body, or by one around it, may.
  bool admit_helper(bool awaited);

  /// Counts the events that invalidate a position in `operations`: a flush, or another thread's
  /// addition.
  std::size_t disturbances() const { return disturbances_; }
  /// How many calls of `concurrently` are under way.
  int branching = 0;

 protected:
  /// Lets this thread's work through to the queues while it lives.
  class Suspension : Immovable {
   public:
    Suspension();
    ~Suspension();

   private:
    Recorder* suspended_;
    DeferredCounts* counts_;
  };

  /// Whether either tripwire has been tripped. It removes the stream's, and checks the thread's
  /// only on that thread.
  bool saw_bare_call();
  [[noreturn]] void fail_bare_call() const;

  std::unique_ptr<Tripwire> thread_tripwire, stream_tripwire;
  void note_disturbance() { ++disturbances_; }

 private:
  Queue* queue_;
  std::string_view label_;
  Mode mode_;
  bool made_in_kernel_, has_helpers_ = false;
  pthread_t thread_;
  std::unique_ptr<const Lineage> lineage_;
  /// `count()` just before it was made.
  std::uint64_t number_;
  Recorder* outer_;
  Recorder* outer_recording_ = nullptr;
  Operations operations_;
  std::size_t disturbances_ = 0;
};

/// Calls `enqueue(label, arguments...)` now, or records the call with copies of the arguments.
template <class Enqueue, class... Arguments>
void submit(Queue& queue, std::string_view operation, std::string_view label,
            const Enqueue& enqueue, const Arguments&... arguments) {
  const Turn turn(queue, operation, label);
  if (Recorder* recorder = turn.recorder()) {
    recorder->add(
        {.kind = operation,
         .label = std::string(label),
         .enqueue = Closure::of<Enqueue, std::string, Arguments...>(enqueue, label, arguments...),
         .abandon = operation == "parallel_for" ? nullptr : abandon_handler(arguments...),
         .host_driven = (Distributed<Arguments> || ...)});
  } else {
    enqueue(label, arguments...);
  }
}

}  // namespace refrain::detail
