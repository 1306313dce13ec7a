#include "watches.hpp"

#include <cstring>
#include <utility>

#include <refrain/core/base/error.hpp>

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

namespace {

std::vector<std::byte> copy_of(Bytes bytes) { return {bytes.data(), bytes.data() + bytes.size()}; }

}  // namespace

Witness::Witness(std::shared_ptr<Block> block)
    : block_(std::move(block)), start_(copy_of(block_->bytes())) {}

Witness::Picture Witness::picture() const {
  return differ({}, start_, block_->bytes()) ? copy_of(block_->bytes()) : Picture();
}

bool Witness::note_progress() {
  const bool twice = changed_twice(block_->value_bits, start_, so_far_, block_->bytes());
  so_far_ = picture();
  return twice;
}

void Witness::note_result() { result_ = picture(); }

bool Witness::shows_result() const {
  return !differ(block_->value_bits, or_start(result_), block_->bytes());
}

void Witness::restore_start() {
  std::memcpy(block_->bytes().data(), start_.data(), start_.size());
  so_far_.clear();
}

void Witness::restore_result() const {
  std::memcpy(block_->bytes().data(), or_start(result_).data(), start_.size());
}

}  // namespace refrain::detail::checked
