#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include <refrain/checked/checked_memory.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail::checked {

/// The byte that fills uninitialised memory. As a float or a double it is huge, and as an integer
/// out of any bounds.
inline constexpr std::byte poison{0x7A};

/// One lane's arguments to a team collective: a `reduce`, a scan, or with no `join` a `barrier`.
struct Collective {
  /// Leaves the total of the values in each.
  void (*join)(const void* reducer, std::span<void* const> values) = nullptr;
  const void* reducer = nullptr;
  void* value = nullptr;
  /// Whether only the vector lanes of one thread take part.
  bool of_thread = false;
};

/// How a run schedules a team's lanes, among the ways that a GPU might.
struct Schedule {
  /// Whether lane 0 goes first. By default the last does, so that none can count on what lane 0
  /// did.
  bool lanes_ascending = false;
  /// Whether scratch starts with a second poison value.
  bool other_poison = false;
  /// Whether to throw if two lanes change the same memory between barriers.
  bool detects_races = false;
  /// Whether the last lane runs each `single`, and not the first.
  bool last_leads = false;
  /// Whether each unit starts on a zeroed stack.
  bool scrubbed = false;
};

/// The unit, lane and level that are running.
struct Position {
  /// -1 before the first, as in the first pass of a scan.
  Index unit = -1;
  Index units_begun = 0;
  int lane = 0;
  Level level = Level::team;
};

/// Whether each of several lanes runs the plain code at this level, in a team that has several.
inline bool is_shared(Level level, int vector_length) {
  return level == Level::team || (level == Level::thread && vector_length > 1);
}

/// What a run's teams did that lets a correct kernel give another result on teams of size 1.
struct TeamFacts {
  /// Whether a body asked for its `lane` or `size`.
  bool asked = false;
  /// Whether lanes joined values that may round, for the body or for the kernel's total.
  bool rounded = false, rounded_total = false;
  bool has_single = false;
  /// A hash of the numbers that each lane contributed to each `reduce`.
  std::uint64_t contributions_digest = 0;
  /// What each lane contributed to the first few sums of a whole team.
  std::vector<double> summands;
};

/// Whether any order of joining gives the same value.
template <class T>
inline constexpr bool joins_exactly = std::has_unique_object_representations_v<T>;

class AtomicLog;
class Block;

/// Runs a kernel's teams, one after another. Each vector lane of each thread is a fiber, which runs
/// alone until it reaches a barrier or another collective.
class TeamScheduler : Immovable {
 public:
  /// If it detects races, it also watches `blocks` during its first turns, except where `atomics`
  /// were.
  TeamScheduler(int size, int vector_length, Index scratch_bytes, Schedule schedule,
                std::span<const std::shared_ptr<Block>> blocks, const AtomicLog& atomics);
  ~TeamScheduler();

  int size() const { return size_; }
  TeamContext context() const { return context_; }
  std::span<const std::byte> scratch() const {
    return {context_.scratch.data, static_cast<std::size_t>(context_.scratch.bytes)};
  }
  const Position& here() const { return here_; }
  TeamFacts& facts() { return facts_; }
  bool last_leads() const { return last_leads_; }

  void begin_unit(Index unit) {
    here_.unit = unit;
    ++here_.units_begun;
  }

  /// Calls `work(lane)` for each lane. Throws what one threw, or if they reach different
  /// collectives.
  template <class Work>
  void run(const Work& work) {
    if (size_ == 1 && context_.scratch.bytes == 0)
      work(0);
    else
      take_turns(work);
  }
  /// Suspends a lane until all have reached the same collective.
  void synchronise(int lane, const Collective& collective);
  /// Notes that the running lane changes its level.
  void note_move(Level to) { here_.level = to; }
  /// Notes a number that the running lane contributes to a `reduce`.
  void note_contribution(double share, bool of_thread, bool to_sum);

 private:
  class Turns;
  void take_turns(FunctionRef<void(int)> work);

  int size_;
  bool last_leads_;
  TeamContext context_;
  Position here_;
  TeamFacts facts_;
  std::unique_ptr<Turns> turns_;
};

/// The backend's part of a Team. nvcc compiles these members for a GPU too, which never calls them.
class Lanes {
 public:
  using Memory = CheckedMemory;

  Lanes(TeamScheduler& scheduler, int lane)
      : scheduler_(&scheduler), in_team_(lane), size_(scheduler.size()) {}

  REFRAIN_FUNCTION int lane() const { return in_team_ % size_; }
  REFRAIN_FUNCTION int size() const { return size_; }
  REFRAIN_FUNCTION Lanes of_thread(int vector_bits) const {
    Lanes some = *this;
    some.size_ = 1 << vector_bits;
    some.of_thread_ = true;
    return some;
  }
  REFRAIN_FUNCTION void note_move([[maybe_unused]] Level to) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    scheduler_->note_move(to);
#endif
  }
  REFRAIN_FUNCTION void note_asked() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    scheduler_->facts().asked = true;
#endif
  }
  REFRAIN_FUNCTION bool leads() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    scheduler_->facts().has_single |= size_ > 1;
    if (scheduler_->last_leads()) return lane() == size_ - 1;
#endif
    return lane() == 0;
  }
  REFRAIN_FUNCTION void barrier() const { synchronise({}); }

  REFRAIN_DETAIL_EITHER_SIDE
  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    body(arguments...);
  }

  template <class R, class T>
  REFRAIN_FUNCTION T join([[maybe_unused]] const R& reducer, T value) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if constexpr (!std::same_as<R, KeepFirst<T>>) {
      scheduler_->facts().rounded |= !joins_exactly<T>;
      if constexpr (std::is_arithmetic_v<T>)
        scheduler_->note_contribution(static_cast<double>(value), of_thread_,
                                      std::same_as<R, Sum<T>>);
    }
    synchronise({join_all<R, T>, &reducer, &value});
#endif
    return value;
  }

  REFRAIN_DETAIL_EITHER_SIDE
  template <class R, class T>
  REFRAIN_FUNCTION Prefix<T> scan(const R& reducer, const T& value) const {
    Prefix<T> prefix{reducer.identity(), value};
#ifndef REFRAIN_DETAIL_ON_DEVICE
    scheduler_->facts().rounded |= !joins_exactly<T>;
    synchronise({scan_all<R, T>, &reducer, &prefix});
#endif
    return prefix;
  }

 private:
  REFRAIN_FUNCTION void synchronise([[maybe_unused]] Collective collective) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    collective.of_thread = of_thread_;
    if (size_ > 1) scheduler_->synchronise(in_team_, collective);
#endif
  }

  template <class R, class T>
  static void join_all(const void* reducer, std::span<void* const> values) {
    T total = *static_cast<T*>(values.front());
    for (void* value : values.subspan(1))
      total = static_cast<const R*>(reducer)->join(total, *static_cast<T*>(value));
    for (void* value : values) *static_cast<T*>(value) = total;
  }

  template <class R, class T>
  static void scan_all(const void* reducer, std::span<void* const> prefixes) {
    T total = static_cast<const R*>(reducer)->identity();
    for (void* each : prefixes) {
      auto& prefix = *static_cast<Prefix<T>*>(each);
      prefix.before = total;
      total = static_cast<const R*>(reducer)->join(total, prefix.total);
    }
    for (void* each : prefixes) static_cast<Prefix<T>*>(each)->total = total;
  }

  TeamScheduler* scheduler_;
  int in_team_, size_;
  bool of_thread_ = false;
};

using Team = BasicTeam<Lanes>;

}  // namespace refrain::detail::checked
