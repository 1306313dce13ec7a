#include "lane_watch.hpp"

#include <cstring>
#include <utility>

#include <refrain/core/base/error.hpp>

#include "differences.hpp"

namespace refrain::detail::checked {

LaneWatch::LaneWatch(std::span<const std::byte> memory, ValueBits bits, std::string name,
                     Index turns)
    : memory_(memory), bits_(bits), name_(std::move(name)), turns_left_(turns) {}

void LaneWatch::start_phase() {
  if (turns_left_ == 0) return;
  at_meeting_.assign(memory_.data(), memory_.data() + memory_.size());
  before_turn_ = at_meeting_;
}

void LaneWatch::end_turn() {
  if (turns_left_ == 0) return;
  --turns_left_;
  if (memory_.empty() || std::memcmp(memory_.data(), before_turn_.data(), memory_.size()) == 0)
    return;
  if (changed_twice(bits_, at_meeting_, before_turn_, memory_))
    throw Error("two lanes of a team changed the same element of " + name_ +
                "; put a team.barrier() between them, or use team.reduce or an atomic");
  std::memcpy(before_turn_.data(), memory_.data(), memory_.size());
}

}  // namespace refrain::detail::checked
