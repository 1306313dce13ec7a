#include "witness.hpp"

#include <cstring>
#include <utility>

namespace refrain::detail::checked {
namespace {

std::vector<std::byte> copy_of(Bytes bytes) { return {bytes.data(), bytes.data() + bytes.size()}; }

void overwrite(const Block& block, Bytes bytes) {
  std::memcpy(block.bytes().data(), bytes.data(), bytes.size());
}

}  // namespace

Witness::Witness(std::shared_ptr<Block> block)
    : block_(std::move(block)),
      start_(copy_of(block_->bytes())),
      unwritten_(std::exchange(block_->unwritten, {})) {}

Witness::Picture Witness::picture() const {
  return differ({}, start_, block_->bytes()) ? copy_of(block_->bytes()) : Picture();
}

void Witness::restore_start(std::byte filling) {
  if (std::exchange(filling_, filling) != filling)
    for (const ByteRange& range : unwritten_)
      std::memset(&start_[range.begin], std::to_integer<int>(filling), range.size());
  overwrite(*block_, start_);
  so_far_.clear();
}

bool Witness::note_progress(const AtomicLog& atomics) {
  const Bytes now = block_->bytes();
  const bool twice =
      changed_twice(block_->element.bits, atomics.marks_of(now.data()), start_, so_far_, now);
  so_far_ = picture();
  return twice;
}

// A start with unwritten elements changes with their filling, so it cannot stand for the result.
void Witness::note_result() { result_ = has_unwritten() ? copy_of(block_->bytes()) : picture(); }

void Witness::note_unwritten(std::byte filling) {
  if (result_.empty() && has_unwritten()) return;  // the first run failed
  ByteRanges left = hide_unwritten(block_->element, unwritten_, result(), block_->bytes(), filling);
  if (filling_ == filling) left_unwritten_ = std::move(left);
}

bool Witness::shows_result() const {
  return !differ(block_->element.bits, result(), block_->bytes());
}

void Witness::leave_result() {
  overwrite(*block_, result());
  block_->unwritten = left_unwritten_;
}

void Witness::leave_start() {
  restore_start();
  block_->unwritten = unwritten_;
}

Witnesses::Witnesses(const Blocks& blocks, Access& access, bool wanted)
    : access_(access), wanted_(wanted) {
  access.open_only(blocks);
  for (const auto& block : blocks) add(block);
}

bool Witnesses::admit(const std::shared_ptr<Block>& block) {
  if (!access_.open(block)) return false;
  add(block);
  return true;
}

void Witnesses::add(const std::shared_ptr<Block>& block) {
  if (wanted_)
    emplace_back(block);
  else
    block->unwritten = {};
}

}  // namespace refrain::detail::checked
