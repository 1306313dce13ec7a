#include <algorithm>
#include <cstring>
#include <deque>
#include <exception>
#include <vector>

#include <refrain/checked/crew.hpp>

#include "faults.hpp"
#include "fiber.hpp"

namespace refrain::detail::checked {
namespace {

/// Unwinds a lane that waits for one that has failed.
struct Abandoned {};

/// A team's scratch, and what its lanes have done to it since they last met.
class WatchedScratch {
 public:
  WatchedScratch(Index bytes, Manner manner)
      : manner_(manner), now_(static_cast<std::size_t>(bytes)) {}

  std::byte* data() { return now_.data(); }

  /// As a float or a double the rubbish is huge, and as an integer far out of any bounds.
  void start_team() {
    std::ranges::fill(now_, manner_.backwards ? std::byte{0xF5} : std::byte{0x7A});
    start_phase();
  }

  void start_phase() {
    if (manner_.watchful) at_meeting_ = before_turn_ = now_;
  }

  void end_turn() {
    constexpr std::size_t piece = 128;
    if (!manner_.watchful || now_ == before_turn_) return;
    for (std::size_t start = 0; start < now_.size(); start += piece) {
      const std::size_t end = std::min(start + piece, now_.size());
      if (std::memcmp(&now_[start], &before_turn_[start], end - start) == 0) continue;
      for (std::size_t k = start; k < end; ++k) {
        if (now_[k] != before_turn_[k] && before_turn_[k] != at_meeting_[k])
          throw Error(
              "two lanes of a team changed the same scratch memory; put a team.barrier() between "
              "them, or use an atomic");
        before_turn_[k] = now_[k];
      }
    }
  }

 private:
  Manner manner_;
  std::vector<std::byte> now_, at_meeting_, before_turn_;
};

}  // namespace

class Crew::Turns {
 public:
  Turns(int size, Index scratch_bytes, Manner manner)
      : scratch(scratch_bytes, manner), backwards_(manner.backwards) {
    for (int lane = 0; size > 1 && lane < size; ++lane)
      lanes_.emplace_back([this, lane] { serve(lane); });
  }

  void run(FunctionRef<void(int)> work) {
    scratch.start_team();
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

  WatchedScratch scratch;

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
        catching_faults([&] { (*work_)(lane); });
      } catch (...) {
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  void take_a_turn_each() {
    for (std::size_t k = 0; k < lanes_.size(); ++k) {
      across_stacks([&] { lanes_[backwards_ ? lanes_.size() - 1 - k : k].fiber.resume(); });
      if (failure_) std::rethrow_exception(failure_);
      scratch.end_turn();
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
    scratch.start_phase();
    return true;
  }

  [[noreturn]] void abandon() {
    for (Lane& lane : lanes_)
      while (lane.meeting != nullptr) across_stacks([&] { lane.fiber.resume(); });
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  bool backwards_;
  std::deque<Lane> lanes_;
  const FunctionRef<void(int)>* work_ = nullptr;
  std::exception_ptr failure_;
  std::vector<void*> values_;
};

Crew::Crew(int size, Index scratch_bytes, Manner manner) : size_(size) {
  if (size == 1 && scratch_bytes == 0) return;
  turns_ = std::make_unique<Turns>(size, scratch_bytes, manner);
  scratch_ = {turns_->scratch.data(), scratch_bytes};
}

Crew::~Crew() = default;

void Crew::take_turns(FunctionRef<void(int)> work) { turns_->run(work); }

void Crew::meet(int lane, const Meeting& meeting) { turns_->meet(lane, meeting); }

}  // namespace refrain::detail::checked
