#include "witness.hpp"

#include <cstring>

#include "differences.hpp"

namespace refrain::detail::checked {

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
