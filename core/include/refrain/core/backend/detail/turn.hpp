#pragma once

// How threads share a queue. Every call on one is made in a Turn, which says where its work goes.

#include <memory>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/function_ref.hpp>

namespace refrain::detail {

class Recorder;

/// This thread's use of a queue for one call.
///
/// Work that another thread's StaticGraph holds back is queued first, and another thread's
/// recording is waited for. If that recording's body goes to sleep, it may be waiting for this
/// thread. A thread that was handed the space then joins the recording. One that made its own
/// `Space{}` could be a helper or a stranger, and gets an error.
class Turn {
 public:
  /// For work that can be collected.
  Turn(Queue& queue, std::string_view operation, std::string_view label);
  /// For work that cannot. `why` says what it does, and the remedy.
  Turn(Queue& queue, std::string_view operation, std::string_view label, std::string_view why);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() = default;

  /// What collects the work, or null if it should be queued now.
  Recorder* recorder() const { return recorder_; }

  /// Calls `task`, which may wait for other threads, while they may use the queue.
  static void set_aside(Queue& queue, std::string_view label, FunctionRef<void()> task);

 private:
  struct Unlock {
    /// Whether the call may have left work in the queue.
    bool queued;
    void operator()(QueueAccess* access) const noexcept;
  };

  /// Gives the recorder that has a say, whatever its mode.
  Recorder* take(Queue& queue, std::string_view operation, std::string_view label,
                 std::string_view why_not_another_queue);

  std::unique_ptr<QueueAccess, Unlock> lock_;
  Recorder* recorder_ = nullptr;
};

/// Opens a call that cannot be collected, and whose parts each take a turn of their own.
inline void will_wait(Queue& queue, std::string_view operation, std::string_view why) {
  const Turn turn(queue, operation, {}, why);
}

/// The queue behind `Space{}` for the backend `name`. `make` is called at first use, and again if
/// the queue is `lost`. It is never destroyed, as its device may be gone by then.
std::shared_ptr<Queue> default_queue(std::string_view name, std::shared_ptr<Queue> (*make)());

/// What `Space::fence` does: waits for the queue, or throws while recording.
void fence(Queue& queue);

}  // namespace refrain::detail
