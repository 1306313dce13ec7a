#pragma once

#include <memory>
#include <span>

#include <refrain/checked/checked_memory.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail::checked {

/// What a lane brings to a `reduce`, or with no `join` to a `barrier`.
struct Meeting {
  /// Leaves the total of the values in each.
  void (*join)(const void* reducer, std::span<void* const> values) = nullptr;
  const void* reducer = nullptr;
  void* value = nullptr;
};

/// How one run of a kernel goes, among the ways that a GPU might take.
struct Manner {
  bool units_reversed = false;
  /// Otherwise the last lane goes first, so that none can count on what lane 0 did.
  bool lanes_rising = false;
  bool other_rubbish = false;
  /// Two lanes that change the same memory between barriers are an error.
  bool watchful = false;
  /// Each unit starts on a cleared stack.
  bool scrubbed = false;
};

class Block;

/// The lanes that run a kernel's teams, one team after another. Each lane has a stack of its own,
/// and runs alone until it must meet the others.
class Crew : Immovable {
 public:
  /// A watchful one watches `blocks` too, through its first turns.
  Crew(int size, Index scratch_bytes, Manner manner,
       std::span<const std::shared_ptr<Block>> blocks);
  ~Crew();

  int size() const { return size_; }
  TeamScratch scratch() const { return scratch_; }

  /// Calls `work(lane)` for each lane. Throws what one threw, or if they fail to meet.
  template <class Work>
  void run(const Work& work) {
    if (size_ == 1 && scratch_.bytes == 0)
      work(0);
    else
      take_turns(work);
  }
  /// Returns to a lane when all have called it.
  void meet(int lane, const Meeting& meeting);

 private:
  class Turns;
  void take_turns(FunctionRef<void(int)> work);

  int size_;
  TeamScratch scratch_;
  std::unique_ptr<Turns> turns_;
};

/// nvcc compiles these for a GPU too, which never calls them.
class Lanes {
 public:
  using Memory = CheckedMemory;

  Lanes(Crew& crew, int lane) : crew_(&crew), lane_(lane), size_(crew.size()) {}

  REFRAIN_FUNCTION int lane() const { return lane_; }
  REFRAIN_FUNCTION int size() const { return size_; }
  REFRAIN_FUNCTION void barrier() const { meet({}); }

  REFRAIN_DETAIL_EITHER_SIDE
  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    body(arguments...);
  }

  template <class R, class T>
  REFRAIN_FUNCTION T join([[maybe_unused]] const R& reducer, T value) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    meet({join_all<R, T>, &reducer, &value});
#endif
    return value;
  }

 private:
  REFRAIN_FUNCTION void meet([[maybe_unused]] const Meeting& meeting) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (size_ > 1) crew_->meet(lane_, meeting);
#endif
  }

  template <class R, class T>
  static void join_all(const void* reducer, std::span<void* const> values) {
    T total = *static_cast<T*>(values.front());
    for (void* value : values.subspan(1))
      total = static_cast<const R*>(reducer)->join(total, *static_cast<T*>(value));
    for (void* value : values) *static_cast<T*>(value) = total;
  }

  Crew* crew_;
  int lane_, size_;
};

using Team = BasicTeam<Lanes>;

}  // namespace refrain::detail::checked
