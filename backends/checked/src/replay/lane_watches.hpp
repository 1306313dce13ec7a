#pragma once

// Two ways to find lanes that change the same memory between one barrier and the next.

#include <cstddef>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <refrain/core/base/error.hpp>

#include "atomic_log.hpp"
#include "buffer.hpp"
#include "differences.hpp"

namespace refrain::detail::checked {

/// The error for two threads of a team, or two lanes of a thread.
inline Error changed_by_two(bool threads, const std::string& memory) {
  return Error(threads ? "two threads of a team changed the same element of " + memory +
                             "; what a team does once belongs in a team.single, and otherwise "
                             "they need a team.barrier(), a team.reduce or an atomic"
                       : "two lanes of a thread changed the same element of " + memory +
                             "; what a thread does once belongs in a team.single");
}

/// Looks at all of a block, or without one of scratch, after each turn of a thread or of a lane.
class LaneWatch {
 public:
  /// That is costly, so the watch ends after `turns`.
  LaneWatch(Bytes memory, const Block* block, bool threads, const AtomicLog& atomics, Index turns)
      : memory_(memory),
        block_(block),
        threads_(threads),
        atomics_(&atomics),
        turns_left_(turns),
        at_barrier_(memory.size()),
        before_turn_(memory.size()) {}

  void start_phase() {
    if (turns_left_ == 0) return;
    at_barrier_.assign(memory_.data(), memory_.data() + memory_.size());
    before_turn_.assign(at_barrier_.begin(), at_barrier_.end());
  }

  /// Throws if the one that has just run was the second to change something.
  void end_turn() {
    if (turns_left_ == 0) return;
    --turns_left_;
    if (memory_.empty() || std::memcmp(memory_.data(), before_turn_.data(), memory_.size()) == 0)
      return;
    if (changed_twice(block_ != nullptr ? block_->element.bits : ValueBits(),
                      atomics_->marks_of(memory_.data()), at_barrier_, before_turn_, memory_))
      throw changed_by_two(threads_, Place{block_}.name());
    std::memcpy(before_turn_.data(), memory_.data(), memory_.size());
  }

 private:
  Bytes memory_;
  const Block* block_;
  bool threads_;
  const AtomicLog* atomics_;
  Index turns_left_;
  Buffer<std::byte> at_barrier_, before_turn_;
};

/// Looks only at the numbers that lanes index in code that they run together, and so can watch
/// every team to its end.
class RepeatWatch final : ElementObserver {
 public:
  RepeatWatch(const TeamScheduler& scheduler, int vector_length, const AtomicLog& atomics)
      : scheduler_(scheduler),
        vector_length_(vector_length),
        atomics_(atomics),
        indexed_(scheduler.size()) {}

  void start_team() {
    for (std::vector<Element>& elements : indexed_) elements.clear();
  }
  /// After a barrier of the team, or of only one thread's lanes.
  void start_phase(bool of_team) {
    if (of_team && !changes_.empty()) changes_ = {};
    ++phase_;
  }

  void start_turn(int lane) {
    for (Element& element : indexed_[lane])
      element.bits = load_bits(element.address, element.bytes);
  }
  /// Throws if the lane was the second to change something, and left another value than the first.
  void end_turn(int lane) {
    std::vector<Element>& elements = indexed_[lane];
    for (const Element& element : elements) {
      const Change own{lane, phase_, load_bits(element.address, element.bytes)};
      if (own.bits == element.bits || atomics_.touched(element.address)) continue;
      Change& last = changes_.try_emplace(element.address, own).first->second;
      const bool threads = last.lane / vector_length_ != lane / vector_length_;
      if (last.lane != lane && last.bits != own.bits && (threads || last.phase == phase_))
        if (const std::optional<Place> place = atomics_.place_of(element.address))
          throw changed_by_two(threads, place->name());
      last = own;
    }
    if (elements.size() > kept_elements) elements.resize(kept_elements);
  }

 private:
  /// A lane may hold a reference across a barrier, so its first few are watched from then on.
  static constexpr std::size_t kept_elements = 4, most_elements = 1024;

  struct Element {
    const void* address;
    std::size_t bytes;
    std::uint64_t bits;
  };
  struct Change {
    int lane;
    Index phase;
    std::uint64_t bits;
  };

  void indexed(const void* address, std::size_t bytes, bool writable) override {
    if (!writable || !is_shared(scheduler_.here().level, vector_length_)) return;
    const Element element{address, bytes, load_bits(address, bytes)};
    std::vector<Element>& elements = indexed_[scheduler_.here().lane];
    if (elements.size() == most_elements) elements.resize(kept_elements);
    elements.push_back(element);
  }

  const TeamScheduler& scheduler_;
  int vector_length_;
  const AtomicLog& atomics_;
  std::vector<std::vector<Element>> indexed_;
  std::unordered_map<const void*, Change> changes_;
  Index phase_ = 0;
};

}  // namespace refrain::detail::checked
