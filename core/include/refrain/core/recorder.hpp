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

/// While one of these lives, it decides what becomes of the work that a queue is given. A thread's
/// recorders nest, and only the innermost has a say. What it has collected is touched only in a
/// Turn.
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
    /// A deferring recorder that has given up, as work may now reach the queue behind its back.
    bypassed,
  };

  Recorder(Queue& queue, std::string_view label, Mode mode);
  virtual ~Recorder();

  /// The innermost recorder of this thread, or null.
  static const Recorder* current();
  /// Calls `work` as if this thread had begun no recording since `outer` was the innermost.
  static void as_within(const Recorder* outer, FunctionRef<void()> work);
  /// Comes before the library calls a device in a way that no graph could hold.
  static void flush_current();

  Queue& queue() const { return *queue_; }
  std::string_view label() const { return label_; }
  Mode mode() const { return mode_; }
  bool defers() const { return mode_ == Mode::deferring || mode_ == Mode::bypassed; }
  bool collects() const { return mode_ != Mode::native && mode_ != Mode::bypassed; }
  bool on_this_thread() const;
  /// It counts the time for which the thread that made it has run.
  clockid_t thread_clock() const;
  bool made_in_kernel() const { return made_in_kernel_; }

  /// What was collected and not yet submitted.
  Operations& operations() { return operations_; }
  virtual void add(Operation&& operation) { operations_.push_back(std::move(operation)); }
  /// The same for a user's native function, which may read the caller's variables.
  virtual void add_native(Operation&& operation) { add(std::move(operation)); }
  /// Gives up what was collected. Throws if the body called the device behind the queue's back.
  Operations finish();

  /// Comes before what cannot be collected. `why` says what the operation does, and the remedy.
  void interrupt(std::string_view operation, std::string_view label, std::string_view why);
  /// Comes before handing out a way to queue work that no recorder would see.
  void bypass(std::string_view operation);
  /// Submits what a deferring recorder has collected.
  virtual void flush() {}
  /// The same if another thread can, which it says.
  virtual bool flush_for_another_thread() { return true; }
  /// Whether another thread may add to this, given whether the body seems to be waiting for it.
  bool admit_helper(bool awaited);

  /// Counts what has taken from `operations`, or added to it out of this thread's order.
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

  /// Whether the wires have been tripped. The stream's is taken down, and a thread sees only its
  /// own.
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
