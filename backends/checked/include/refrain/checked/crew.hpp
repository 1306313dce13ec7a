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

/// Fills what is not zeroed. As a float or a double it is huge, and as an integer out of any
/// bounds.
inline constexpr std::byte rubbish{0x7A};

/// What a lane brings to a `reduce`, or with no `join` to a `barrier`.
struct Meeting {
  /// Leaves the total of the values in each.
  void (*join)(const void* reducer, std::span<void* const> values) = nullptr;
  const void* reducer = nullptr;
  void* value = nullptr;
  /// Whether only the lanes of its thread come.
  bool of_thread = false;
};

/// How the lanes of a run behave, among the ways that a GPU's might.
struct CrewManner {
  /// Otherwise the last lane goes first, so that none can count on what lane 0 did.
  bool lanes_rising = false;
  bool other_rubbish = false;
  /// Two lanes that change the same memory between barriers are an error.
  bool watchful = false;
  /// The last of the lanes runs a `single`, and not the first.
  bool last_leads = false;
  /// Each unit starts on a cleared stack.
  bool scrubbed = false;
};

/// Who is running.
struct Whereabouts {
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

/// What the teams of a run did, of all that lets them end otherwise than teams of one.
struct TeamFacts {
  /// Whether a body asked for its `lane` or `size`.
  bool asked = false;
  /// Whether lanes joined values that may round, for the body or for the kernel's total.
  bool rounded = false, rounded_total = false;
  bool has_single = false;
  /// A hash of the numbers that each lane brought to each `reduce`.
  std::uint64_t shares_digest = 0;
  /// What each lane brought to the first few sums of a whole team.
  std::vector<double> summands;
};

/// Whether any order of joining gives the same value.
template <class T>
inline constexpr bool joins_exactly = std::has_unique_object_representations_v<T>;

class AtomicLog;
class Block;

/// The lanes that run a kernel's teams, one team after another. Each lane has a stack of its own,
/// and runs alone until it must meet the others.
class Crew : Immovable {
 public:
  /// A watchful one watches `blocks` too, through its first turns, except where `atomics` were.
  Crew(int size, int vector_length, Index scratch_bytes, CrewManner manner,
       std::span<const std::shared_ptr<Block>> blocks, const AtomicLog& atomics);
  ~Crew();

  int size() const { return size_; }
  TeamContext context() const { return context_; }
  std::span<const std::byte> scratch() const {
    return {context_.scratch.data, static_cast<std::size_t>(context_.scratch.bytes)};
  }
  const Whereabouts& here() const { return here_; }
  TeamFacts& facts() { return facts_; }
  bool last_leads() const { return last_leads_; }

  void begin_unit(Index unit) {
    here_.unit = unit;
    ++here_.units_begun;
  }

  /// Calls `work(lane)` for each lane. Throws what one threw, or if they fail to meet.
  template <class Work>
  void run(const Work& work) {
    if (size_ == 1 && context_.scratch.bytes == 0)
      work(0);
    else
      take_turns(work);
  }
  /// Returns to a lane when all have called it.
  void meet(int lane, const Meeting& meeting);
  /// Hears that the running lane changes its level.
  void note_move(Level to) { here_.level = to; }
  /// Hears of a number that the running lane brings to a `reduce`.
  void note_share(double share, bool of_thread, bool to_sum);

 private:
  class Turns;
  void take_turns(FunctionRef<void(int)> work);

  int size_;
  bool last_leads_;
  TeamContext context_;
  Whereabouts here_;
  TeamFacts facts_;
  std::unique_ptr<Turns> turns_;
};

/// nvcc compiles these for a GPU too, which never calls them.
class Lanes {
 public:
  using Memory = CheckedMemory;

  Lanes(Crew& crew, int lane) : crew_(&crew), in_team_(lane), size_(crew.size()) {}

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
    crew_->note_move(to);
#endif
  }
  REFRAIN_FUNCTION void note_asked() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    crew_->facts().asked = true;
#endif
  }
  REFRAIN_FUNCTION bool leads() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    crew_->facts().has_single |= size_ > 1;
    if (crew_->last_leads()) return lane() == size_ - 1;
#endif
    return lane() == 0;
  }
  REFRAIN_FUNCTION void barrier() const { meet({}); }

  REFRAIN_DETAIL_EITHER_SIDE
  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    body(arguments...);
  }

  template <class R, class T>
  REFRAIN_FUNCTION T join([[maybe_unused]] const R& reducer, T value) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if constexpr (!std::same_as<R, KeepFirst<T>>) {
      crew_->facts().rounded |= !joins_exactly<T>;
      if constexpr (std::is_arithmetic_v<T>)
        crew_->note_share(static_cast<double>(value), of_thread_, std::same_as<R, Sum<T>>);
    }
    meet({join_all<R, T>, &reducer, &value});
#endif
    return value;
  }

  REFRAIN_DETAIL_EITHER_SIDE
  template <class R, class T>
  REFRAIN_FUNCTION Prefix<T> scan(const R& reducer, const T& value) const {
    Prefix<T> prefix{reducer.identity(), value};
#ifndef REFRAIN_DETAIL_ON_DEVICE
    crew_->facts().rounded |= !joins_exactly<T>;
    meet({scan_all<R, T>, &reducer, &prefix});
#endif
    return prefix;
  }

 private:
  REFRAIN_FUNCTION void meet([[maybe_unused]] Meeting meeting) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    meeting.of_thread = of_thread_;
    if (size_ > 1) crew_->meet(in_team_, meeting);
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

  Crew* crew_;
  int in_team_, size_;
  bool of_thread_ = false;
};

using Team = BasicTeam<Lanes>;

}  // namespace refrain::detail::checked
