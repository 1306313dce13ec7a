#include "snapshot.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace refrain::detail::checked {
namespace {

Buffer<std::byte> copy_of(Bytes bytes) {
  Buffer<std::byte> copy(bytes.size());
  copy.assign(bytes.data(), bytes.data() + bytes.size());
  return copy;
}

}  // namespace

// A piece holds whole elements, and whole words of an atomic's marks.
Snapshot::Snapshot(std::shared_ptr<Block> block)
    : block_(std::move(block)),
      start_(copy_of(block_->bytes())),
      unwritten_(std::exchange(block_->unwritten, {})) {
  const std::size_t unit = 4 * block_->element.bytes, length = (8191 / unit + 1) * unit;
  for (std::size_t begin = 0; begin < start_.size(); begin += length)
    pieces_.push_back({{begin, std::min(begin + length, start_.size())}});
}

bool Snapshot::is_as_at_start() const {
  if (!up_to_date_) return !differ({}, start_, block_->bytes());
  return std::ranges::all_of(pieces_, [](const Piece& piece) { return piece.seen.empty(); });
}

void Snapshot::restore_start(std::byte fill_byte) {
  if (std::exchange(fill_byte_, fill_byte) != fill_byte)
    for (const ByteRange& range : unwritten_) {
      std::memset(&start_[range.begin], std::to_integer<int>(fill_byte), range.size());
      up_to_date_ = false;
    }
  for (auto& [range, seen] : pieces_) {
    if (!up_to_date_ || !seen.empty())
      std::memcpy(&block_->bytes()[range.begin], &start_[range.begin], range.size());
    seen.clear();
  }
  up_to_date_ = false;
}

bool Snapshot::note_progress(const AtomicLog& atomics, bool ended) {
  const Marks marks = atomics.marks_of(block_->bytes().data());
  bool twice = false;
  for (auto& [range, seen] : pieces_) {
    const Bytes first = start().subspan(range.begin, range.size());
    const Bytes now = block_->bytes().subspan(range.begin, range.size());
    if (std::memcmp(seen.empty() ? first.data() : seen.data(), now.data(), now.size()) == 0)
      continue;
    twice = twice ||
            changed_twice(block_->element.bits,
                          marks.empty() ? marks : marks.subspan(range.begin / 4), first, seen, now);
    seen.assign(now.data(), now.data() + now.size());
  }
  up_to_date_ = ended;
  return twice;
}

// A start with unwritten elements changes with their fill byte, so it cannot stand for the result.
void Snapshot::note_result() {
  result_ = !has_unwritten() && is_as_at_start() ? Buffer<std::byte>() : copy_of(block_->bytes());
}

void Snapshot::note_unwritten(std::byte fill_byte) {
  if (result_.empty() && has_unwritten()) return;  // the first run failed
  up_to_date_ = false;
  ByteRanges left =
      hide_unwritten(block_->element, unwritten_, result(), block_->bytes(), fill_byte);
  if (fill_byte_ == fill_byte) left_unwritten_ = std::move(left);
}

bool Snapshot::shows_result() const {
  if (result_.empty() && up_to_date_ && is_as_at_start()) return true;
  return !differ(block_->element.bits, result(), block_->bytes());
}

void Snapshot::leave_result() {
  if (result_.empty())
    restore_start();
  else
    std::memcpy(block_->bytes().data(), result_.data(), result_.size());
  block_->unwritten = left_unwritten_;
}

void Snapshot::leave_start() {
  restore_start();
  block_->unwritten = unwritten_;
}

Snapshots::Snapshots(const Blocks& blocks, Access& access, bool wanted)
    : access_(access), wanted_(wanted) {
  access.open_only(blocks);
  for (const auto& block : blocks) add(block);
}

bool Snapshots::try_open(const std::shared_ptr<Block>& block) {
  if (!access_.open(block)) return false;
  add(block);
  return true;
}

void Snapshots::add(const std::shared_ptr<Block>& block) {
  if (wanted_)
    emplace_back(block);
  else
    block->unwritten = {};
}

}  // namespace refrain::detail::checked
