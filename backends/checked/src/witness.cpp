#include "witness.hpp"

#include <algorithm>
#include <cstring>

namespace refrain::detail::checked {
namespace {

/// Whether `test(k)` holds at any place where the two differ.
template <class Test>
bool any_difference(std::span<const std::byte> a, std::span<const std::byte> b, const Test& test) {
  constexpr std::size_t piece = 256;
  for (std::size_t start = 0; start < a.size(); start += piece) {
    const std::size_t end = std::min(start + piece, a.size());
    if (std::memcmp(&a[start], &b[start], end - start) == 0) continue;
    for (std::size_t k = start; k < end; ++k)
      if (test(k)) return true;
  }
  return false;
}

}  // namespace

Witness::Witness(std::shared_ptr<Block> block)
    : block_(std::move(block)), start_(block_->bytes().begin(), block_->bytes().end()) {}

Witness::Picture Witness::picture() const {
  const std::span<const std::byte> now = block_->bytes();
  if (std::memcmp(now.data(), start_.data(), now.size()) == 0) return {};
  return {now.begin(), now.end()};
}

bool Witness::differ(std::size_t at, std::byte a, std::byte b) const {
  const ValueBits bits = block_->value_bits;
  return a != b && (bits.empty() || ((a ^ b) & bits[at % bits.size()]) != std::byte{0});
}

void Witness::note_midway() { midway_ = picture(); }

bool Witness::changed_twice() const {
  const std::span<const std::byte> now = block_->bytes();
  return any_difference(midway_, now, [&](std::size_t k) {
    return differ(k, start_[k], midway_[k]) && differ(k, midway_[k], now[k]);
  });
}

void Witness::note_result() { result_ = picture(); }

bool Witness::shows_result() const {
  const std::span<const std::byte> now = block_->bytes(), result = or_start(result_);
  return !any_difference(result, now, [&](std::size_t k) { return differ(k, result[k], now[k]); });
}

void Witness::restore_start() const { std::ranges::copy(start_, block_->bytes().begin()); }

void Witness::restore_result() const {
  std::ranges::copy(or_start(result_), block_->bytes().begin());
}

}  // namespace refrain::detail::checked
