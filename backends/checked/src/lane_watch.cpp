#include "lane_watch.hpp"

#include <utility>

#include <refrain/core/error.hpp>

#include "differences.hpp"

namespace refrain::detail::checked {

LaneWatch::LaneWatch(std::span<const std::byte> memory, ValueBits bits, std::string name,
                     Index turns)
    : memory_(memory), bits_(bits), name_(std::move(name)), turns_left_(turns) {}

void LaneWatch::start_phase() {
  if (turns_left_ == 0) return;
  at_meeting_.assign(memory_.begin(), memory_.end());
  before_turn_ = at_meeting_;
}

void LaneWatch::end_turn() {
  if (turns_left_ == 0) return;
  --turns_left_;
  const auto changed_again = [&](std::size_t k) {
    const std::byte before = std::exchange(before_turn_[k], memory_[k]);
    return differ(bits_, k, at_meeting_[k], before) && differ(bits_, k, before, memory_[k]);
  };
  if (any_difference(before_turn_, memory_, changed_again))
    throw Error("two lanes of a team changed the same element of " + name_ +
                "; put a team.barrier() between them, or use team.reduce or an atomic");
}

}  // namespace refrain::detail::checked
