#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string_view>

#include <refrain/core/backend/detail/strided_copy.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

/// The largest value that a reduction may yield, in bytes.
inline constexpr std::size_t max_reduction_bytes = 4096;

using Staging = std::shared_ptr<void>;

/// Detects calls that reach the device without going through the queue, while it lives.
class Tripwire : Immovable {
 public:
  virtual ~Tripwire() = default;
  virtual bool tripped() = 0;
};

/// A function that queues work by itself.
struct NativeCall {
  std::string_view label;
  FunctionRef<void()> work;
  /// Whether the library put it on the queue's stream, which a user may fail to do.
  bool knows_stream = false;
};

struct QueueAccess;

/// The part of a backend that needs no template: memory, and the order of work on it.
/// Copies of a space share one Queue. Calls here are never recorded, and are made in a Turn.
class Queue : public std::enable_shared_from_this<Queue>, public Immovable {
 public:
  /// Whether core lets one thread in at a time, or the queue can serve several.
  enum class Sharing : std::uint8_t { in_turns, at_once };

  explicit Queue(Sharing sharing = Sharing::in_turns);
  virtual ~Queue();

  /// Zeroed memory that any queue may use at once, or null if there is not enough. It may be called
  /// while work is recorded or held back.
  virtual void* allocate(std::size_t bytes) = 0;
  /// The same with any contents.
  virtual void* allocate_unzeroed(std::size_t bytes) { return allocate(bytes); }
  /// Frees memory after the work queued so far. Any thread may call this.
  virtual void release(void* memory) noexcept = 0;
  /// Called when a user takes an address in its memory, which work outside the queue may then use.
  virtual void expose() {}

  /// Queues a copy within the space's memory.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// The same where a side has gaps, or the layouts differ. It has at least one word.
  virtual void copy_strided(const StridedCopy& copy) = 0;
  /// Copies to or from host memory after the work queued so far, and waits.
  virtual void copy_and_wait(void* to, const void* from, std::size_t bytes) = 0;
  /// `copy_and_wait` for a value on its way to the host, which a backend may have a fast path for.
  virtual void read(void* to, const void* from, std::size_t bytes) {
    copy_and_wait(to, from, bytes);
  }
  /// Host memory that the space copies to and from fastest. Throws if there is not enough.
  virtual Staging allocate_staging(std::size_t bytes);
  /// Copies from that memory, which must stay as it is until the next wait.
  virtual void copy_from_staging(void* to, const void* from, std::size_t bytes) {
    copy_and_wait(to, from, bytes);
  }
  /// Queues `count` consecutive copies of a host value, which is read before this returns.
  virtual void fill(void* to, const void* value, std::size_t value_bytes, Index count) = 0;
  /// Waits for the work queued so far.
  virtual void wait() = 0;

  /// `max_reduction_bytes` of the space's memory, for a result on its way to the host. A queue that
  /// serves several threads at once has one for each.
  virtual void* result_slot() = 0;

  /// `max_reduction_bytes` of mapped host memory that kernels can write, or null. A result there
  /// needs no copy, provided that one Turn lasts from the kernel's launch until the result has been
  /// read.
  virtual void* mailbox() { return nullptr; }

  /// Whether a kernel that is running on the host may use it.
  virtual bool open_to_kernels() const { return true; }
  /// Whether the next wait is known to throw. It does not wait.
  virtual bool has_fault() const { return false; }
  /// Whether its device has been reset since it was made.
  virtual bool lost() const { return false; }
  /// Tripwires for this thread's calls to the device, and for any thread's work on the queue's
  /// stream; or null. The second leaves the queue unusable while it lives.
  virtual std::unique_ptr<Tripwire> watch_thread() { return nullptr; }
  virtual std::unique_ptr<Tripwire> watch_stream() { return nullptr; }

  /// Whether work is going into a device graph instead of running.
  virtual bool capturing() const { return false; }
  /// Calls a user's function that queues work by itself, and throws if that went wrong.
  virtual void run_native(const NativeCall& call) { call.work(); }
  /// Calls `branch(k)` for each k, whose work is independent.
  virtual void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) {
    for (std::size_t k = 0; k < count; ++k) branch(k);
  }
  /// The same outside a graph, where the work runs in order. It is not called in a Turn.
  virtual void call_branches(Index count, FunctionRef<void(Index)> branch) {
    for (Index k = 0; k < count; ++k) branch(k);
  }

  /// Tell a profiler what the host is doing; see ProfiledRange.
  virtual void open_range(std::string_view /*label*/) const {}
  virtual void close_range() const noexcept {}

  /// Whether it has been given any work, or has allocated a View.
  bool was_used() const;

  QueueAccess& access() const { return *access_; }

 protected:
  /// Ends a `wait`, given the fault that it found or null. A fault spoils all the work around it,
  /// so it is thrown by the next wait of each thread that had work in the queue.
  void end_wait(const std::exception_ptr& fault);

 private:
  std::unique_ptr<QueueAccess> access_;
};

/// Names the time for which it lives to the backend's profiler.
class ProfiledRange : Immovable {
 public:
  ProfiledRange(const Queue& queue, std::string_view label) : queue_(&queue) {
    queue.open_range(label);
  }
  ~ProfiledRange() { queue_->close_range(); }

 private:
  const Queue* queue_;
};

// How threads share a queue. Every call on one is made in a Turn, which says where its work goes.

class Recorder;

/// A scoped lock on a queue for one call, which also says whether the call's work is recorded.
///
/// It first flushes the work that another thread's StaticGraph holds back, and waits for another
/// thread's recording to end. If that recording's body goes to sleep, it may be waiting for this
/// thread. A thread that the body has started and handed the space then joins the recording. Any
/// other may be unrelated to it, and gets an error.
class Turn : Immovable {
 public:
  /// For work that can be recorded.
  Turn(Queue& queue, std::string_view operation, std::string_view label);
  /// For work that cannot be recorded. `why` says what it does, and the remedy, for the error.
  Turn(Queue& queue, std::string_view operation, std::string_view label, std::string_view why);

  /// What collects the work, or null if it should be queued now.
  Recorder* recorder() const { return recorder_; }

  /// Calls `task` with the queue's lock released, as it may wait for threads that use the queue.
  static void run_unlocked(Queue& queue, std::string_view label, FunctionRef<void()> task);

 private:
  struct Unlock {
    /// Whether the call may have left work in the queue.
    bool queued;
    void operator()(QueueAccess* access) const noexcept;
  };

  /// Takes the lock, and returns the recorder that governs this call, whatever its mode.
  Recorder* take(Queue& queue, std::string_view operation, std::string_view label,
                 std::string_view why_not_another_queue);

  std::unique_ptr<QueueAccess, Unlock> lock_;
  Recorder* recorder_ = nullptr;
};

/// Begins a call that waits, and whose parts each take their own Turn. It throws while recording,
/// and flushes a StaticGraph.
inline void will_wait(Queue& queue, std::string_view operation, std::string_view why) {
  const Turn turn(queue, operation, {}, why);
}

/// The queue behind `Space{}` for the backend `name`. `make` is called at first use, and again if
/// the queue is `lost`. It is never destroyed, as its device may be gone by then.
std::shared_ptr<Queue> default_queue(std::string_view name, std::shared_ptr<Queue> (*make)());

/// What `Space::fence` does: waits for the queue, or throws while recording.
void fence(Queue& queue);

// Some queued work, such as a solve, reports failure in its result and does not throw. So that a
// user who never reads that result still learns of it, each wait that brings data to the host
// checks for such failures.

struct WaitCheck {
  /// Throws if there is a failure that the user has not seen.
  std::function<void()> run;
  /// The address of the report that shows such failures, if any, and what to do once the user has
  /// read it.
  const void* report;
  std::function<void()> dismiss;
};

/// For as long as the result has an Owner, `run_wait_checks` runs `check`. The last Owner runs it
/// once more if the queue is free, and leaves what it throws for the next wait.
Owner add_wait_check(Queue& queue, std::string_view label, WaitCheck check);
/// Ends those runs early.
void remove_wait_check(const Owner& check);

/// Runs the checks. A wait of the user's calls this, in its Turn.
void run_wait_checks(Queue& queue);
/// What a wait for this report calls instead, if it shows a failure.
void dismiss_failures(Queue& queue, const void* report);

/// Whether a `T` is the report of such work, which counts its `failures`.
template <class T>
inline constexpr bool is_report = false;

}  // namespace refrain::detail
