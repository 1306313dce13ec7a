#include "witness.hpp"

#include <algorithm>
#include <cstring>

namespace refrain::detail::checked {

Witness::Witness(std::shared_ptr<Block> block)
    : block_(std::move(block)), start_(block_->bytes().begin(), block_->bytes().end()) {}

Witness::Picture Witness::picture() const {
  const std::span<const std::byte> now = block_->bytes();
  if (std::memcmp(now.data(), start_.data(), now.size()) == 0) return {};
  return {now.begin(), now.end()};
}

bool Witness::note_progress() {
  const std::span<const std::byte> now = block_->bytes();
  const bool twice = any_difference(so_far_, now, [&](std::size_t k) {
    return differ(k, start_[k], so_far_[k]) && differ(k, so_far_[k], now[k]);
  });
  so_far_ = picture();
  return twice;
}

void Witness::note_result() { result_ = picture(); }

bool Witness::shows_result() const {
  const std::span<const std::byte> now = block_->bytes(), result = or_start(result_);
  return !any_difference(result, now, [&](std::size_t k) { return differ(k, result[k], now[k]); });
}

void Witness::restore_start() {
  std::ranges::copy(start_, block_->bytes().begin());
  so_far_.clear();
}

void Witness::restore_result() const {
  std::ranges::copy(or_start(result_), block_->bytes().begin());
}

}  // namespace refrain::detail::checked
