#include <algorithm>
#include <deque>
#include <exception>
#include <limits>
#include <vector>

#include <refrain/checked/crew.hpp>

#include "faults.hpp"
#include "fiber.hpp"
#include "watches.hpp"

namespace refrain::detail::checked {
namespace {

/// Unwinds a lane that waits for one that has failed.
struct Abandoned {};

}  // namespace

class Crew::Turns {
 public:
  Turns(int size, Index scratch_bytes, Manner manner,
        std::span<const std::shared_ptr<Block>> blocks)
      : scratch(static_cast<std::size_t>(scratch_bytes)), manner_(manner) {
    if (manner.watchful && size > 1) {
      constexpr std::size_t bytes_to_compare = 1 << 21;
      watches_.emplace_back(scratch, ValueBits{}, "scratch memory",
                            std::numeric_limits<Index>::max());
      for (const auto& block : blocks)
        watches_.emplace_back(
            block->bytes(), block->value_bits, "View " + in_quotes(block->label),
            std::clamp<Index>(static_cast<Index>(bytes_to_compare / block->bytes().size()), 8,
                              16 * size));
    }
    for (int lane = 0; size > 1 && lane < size; ++lane)
      lanes_.emplace_back([this, lane] { serve(lane); });
  }

  void run(FunctionRef<void(int)> work) {
    // As a float or a double the rubbish is huge, and as an integer far out of any bounds.
    std::ranges::fill(scratch, manner_.other_rubbish ? std::byte{0xF5} : std::byte{0x7A});
    if (lanes_.empty()) return work(0);
    work_ = &work;
    try {
      do take_a_turn_each();
      while (hold_meeting());
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) abandon();
  }

  void meet(int number, const Meeting& meeting) {
    Lane& lane = lanes_[number];
    lane.meeting = &meeting;
    across_stacks([&] { lane.fiber.yield(); });
    lane.meeting = nullptr;
    if (failure_) throw Abandoned{};
  }

  std::vector<std::byte> scratch;

 private:
  struct Lane {
    explicit Lane(std::function<void()> body) : fiber(std::move(body)) {}
    Fiber fiber;
    /// What it waits at, or null when it is between teams.
    const Meeting* meeting = nullptr;
  };

  [[noreturn]] void serve(int lane) {
    for (;; lanes_[lane].fiber.yield()) {
      try {
        if (manner_.scrubbed) scrub_stack();
        catching_faults([&] { (*work_)(lane); });
      } catch (...) {
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  void take_a_turn_each() {
    for (LaneWatch& watch : watches_) watch.start_phase();
    for (std::size_t k = 0; k < lanes_.size(); ++k) {
      across_stacks(
          [&] { lanes_[manner_.lanes_rising ? k : lanes_.size() - 1 - k].fiber.resume(); });
      if (failure_) std::rethrow_exception(failure_);
      for (LaneWatch& watch : watches_) watch.end_turn();
    }
  }

  /// Says whether the lanes go on.
  bool hold_meeting() {
    const Meeting* first = lanes_.front().meeting;
    values_.clear();
    for (const Lane& lane : lanes_) {
      if (first == nullptr ? lane.meeting != nullptr
                           : lane.meeting == nullptr || lane.meeting->join != first->join)
        throw Error("lanes 0 and " + std::to_string(values_.size()) +
                    " of a team did not reach the same barrier or reduce, as every lane must");
      values_.push_back(first != nullptr ? lane.meeting->value : nullptr);
    }
    if (first == nullptr) return false;
    if (first->join != nullptr) first->join(first->reducer, values_);
    return true;
  }

  [[noreturn]] void abandon() {
    for (Lane& lane : lanes_)
      while (lane.meeting != nullptr) across_stacks([&] { lane.fiber.resume(); });
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  Manner manner_;
  std::vector<LaneWatch> watches_;
  std::deque<Lane> lanes_;
  const FunctionRef<void(int)>* work_ = nullptr;
  std::exception_ptr failure_;
  std::vector<void*> values_;
};

Crew::Crew(int size, Index scratch_bytes, Manner manner,
           std::span<const std::shared_ptr<Block>> blocks)
    : size_(size) {
  if (size == 1 && scratch_bytes == 0) return;
  turns_ = std::make_unique<Turns>(size, scratch_bytes, manner, blocks);
  scratch_ = {turns_->scratch.data(), scratch_bytes};
}

Crew::~Crew() = default;

void Crew::take_turns(FunctionRef<void(int)> work) { turns_->run(work); }

void Crew::meet(int lane, const Meeting& meeting) { turns_->meet(lane, meeting); }

}  // namespace refrain::detail::checked
