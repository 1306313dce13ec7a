#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "atomic_log.hpp"

namespace refrain::detail::checked {

/// Makes each atomic give what it gave in an earlier run, whatever the order of this one. That
/// takes away the one legitimate reason for a kernel's results to depend on the order.
///
/// Meanwhile each place goes through the values that it had in that run, as those are what plain
/// code finds there after a barrier.
class AtomicReplay final : public AtomicObserver {
 public:
  /// `earlier` is whole. `own` is told only of the places.
  AtomicReplay(const AtomicLog& earlier, AtomicLog& own, const TeamScheduler& scheduler);

  void before(void* address, const AtomicForm& form) override;
  void after() override;

  /// Whether the kernel has gone another way, as one may that peeks at a place before its atomic.
  /// The run then shows nothing.
  bool has_diverged() const { return diverged_; }
  bool is_complete() const { return !diverged_ && replayed_ == calls_.size(); }
  /// Where the kernel added something else, or plain code came between the atomics elsewhere.
  std::optional<Place> disturbed() const { return disturbed_; }

 private:
  /// Numbers of calls, or -1.
  struct Links {
    int next_of_lane = -1, next_at_place = -1, first_at_place = -1;
    /// In the first call at a place: the one whose turn it is there.
    int due = -1;
  };

  /// The running lane's next call, or -1.
  int take_call();
  void note_disturbed(const Place& place);

  const std::vector<AtomicLog::Call>& calls_;
  AtomicLog& own_;
  const Position& here_;
  std::vector<Links> links_;
  /// Each unit that made calls, and its first, in the order of the units.
  std::vector<std::pair<Index, int>> starts_;
  /// The next call of each lane, in this unit.
  std::optional<Index> unit_;
  std::vector<int> next_;

  /// The call that is under way, and the one whose turn at its place it takes.
  void* address_ = nullptr;
  int call_ = -1, turn_ = -1;

  std::size_t replayed_ = 0;
  bool diverged_ = false;
  std::optional<Place> disturbed_;
};

}  // namespace refrain::detail::checked
