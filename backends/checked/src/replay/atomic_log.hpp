#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <refrain/checked/team_scheduler.hpp>
#include <refrain/core/patterns/detail/atomic_observer.hpp>

#include "../blocks.hpp"
#include "buffer.hpp"
#include "differences.hpp"

namespace refrain::detail::checked {

/// A number in a block, or without one in scratch.
struct Place {
  const Block* block = nullptr;
  std::size_t offset = 0;

  auto operator<=>(const Place&) const = default;
  std::string name() const { return block != nullptr ? block->name() : "scratch memory"; }
};

/// The atomic operations of a run: all the places that they touched, and the first of them in full.
class AtomicLog final : public AtomicObserver {
 public:
  struct Call {
    Position by;
    Place place;
    const AtomicForm* form;
    /// The bytes at the place, before and after.
    std::uint64_t found, left;
    /// The call before it at that place, or -1. Each unit has scratch of its own.
    int earlier;

    /// Whether several lanes ran the code around it, and it matters how often that is.
    bool may_repeat(int vector_length) const {
      return form->kind != AtomicKind::idempotent && is_shared(by.level, vector_length);
    }
  };

  /// Names the scheduler whose lanes make the calls from now on.
  void follow(const TeamScheduler& scheduler) {
    here_ = &scheduler.here();
    scratch_ = scheduler.scratch();
  }

  void before(void* address, const AtomicForm& form) override;
  void after() override;
  /// Notes only the place of a call, and gives it, unless it is a lane's own.
  std::optional<Place> mark(const void* address, std::size_t bytes);

  std::size_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  const std::vector<Call>& calls() const { return calls_; }
  /// The calls of the units that began after this many are not all kept.
  Index whole_units() const { return whole_units_; }
  bool is_whole() const { return whole_units_ == highest<Index>; }

  /// Where an address is, unless it is a lane's own.
  std::optional<Place> place_of(const void* address) const;
  /// The words that were touched in the block or the scratch that starts here.
  Marks marks_of(const void* start) const;
  bool touched(const void* address) const;

 private:
  struct Region {
    /// Null for scratch.
    std::shared_ptr<Block> block;
    /// For each word, 0 or 1 more than its latest call.
    Buffer<std::uint32_t> latest;
  };

  Bytes bytes_of(const Region& region) const;
  const Region* region_of(const void* address) const;
  Region* open_region(const void* address);

  const Position* here_ = nullptr;
  Bytes scratch_;
  std::size_t count_ = 0;
  std::vector<Region> regions_;
  std::vector<Call> calls_;
  Index whole_units_ = highest<Index>;
  /// The place of the last of the calls, while that is under way.
  const void* open_ = nullptr;
};

/// Makes an observer, or none, this thread's while it lives.
class Observing : Immovable {
 public:
  explicit Observing(AtomicObserver* observer) { atomic_observer = observer; }
  ~Observing() { atomic_observer = nullptr; }
};

/// The error, if all the lanes that run some code together made the same atomic change in `many`,
/// and the sum of those is not what a team of one made in `one`.
std::optional<std::string> repeated_atomic(const AtomicLog& many, const AtomicLog& one, int lanes,
                                           int vector_length);

}  // namespace refrain::detail::checked
