#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/recorder.hpp>

namespace refrain::detail {

/// The lock of a queue, and the state by which threads and recorders share it.
struct QueueAccess {
  explicit QueueAccess(Queue::Sharing how) : sharing(how) {}

  void lock();
  void unlock();
  void note_locked();
  /// Adds this thread to `users`.
  void note_user();
  void note_progress() { progress.store(progress + 1, std::memory_order_relaxed); }
  /// Adds to one of the counts. Where calls take turns, that needs no atomic operation.
  void add(std::atomic<int>& count, int change) const {
    if (sharing == Queue::Sharing::in_turns)
      count.store(count + change, std::memory_order_relaxed);
    else
      count += change;
  }
  /// Wakes the threads that wait for `changed`.
  void announce() {
    if (waiters > 0) changed.notify_all();
  }

  const Queue::Sharing sharing;
  /// Whether any thread can reach it through `Space{}`.
  bool is_default = false;
  /// Whether any call has taken a Turn on it.
  std::atomic<bool> used = false;

  std::atomic<unsigned> forks_when_locked = 0;
  /// How many recorders are open on it. It has no meaning where calls take turns.
  std::atomic<int> recorders = 0;
  /// Whether the lock is held across a user's `native` function.
  std::atomic<int> natives = 0;
  /// It changes with each call that is collected, and each native function.
  std::atomic<std::uint64_t> progress = 0;

  /// What `run_wait_checks` has to do, if anything, under a lock that is held across no other.
  std::atomic<bool> has_checks = false;
  std::mutex checks_mutex;
  std::vector<std::weak_ptr<const WaitCheck>> checks;
  /// What the last run of a check that has gone threw, and that check's report.
  std::exception_ptr failed_check;
  const void* failed_report = nullptr;

  /// It guards all below, and what the recorders have collected.
  std::recursive_timed_mutex mutex;
  int depth = 0;
  /// The innermost recording of the one thread that may have any open.
  Recorder* recording = nullptr;
  /// The one StaticGraph that may be holding work back.
  Recorder* holder = nullptr;
  /// Tells of a change to those two.
  std::condition_variable_any changed;
  int waiters = 0;
  /// The threads that have queued work since the last wait, and the fault that each has yet to be
  /// thrown.
  std::vector<std::uint64_t> users;
  std::map<std::uint64_t, std::exception_ptr> unseen_faults;
};

/// Waits, with the lock held once, until no other thread is recording or holding work back. Returns
/// the recording that this thread has joined instead, if any.
Recorder* wait_for_other_recorders(QueueAccess& access, std::string_view operation,
                                   std::string_view label, bool may_join);

/// This thread's innermost recorder, on whichever queue.
REFRAIN_DETAIL_PER_PROCESS thread_local Recorder* innermost_recorder = nullptr;

}  // namespace refrain::detail
