#include "transfers.hpp"

#include "faults.hpp"
#include "replay/differences.hpp"

namespace refrain::detail::checked {
namespace {

/// A plain copy of what was never written is no mistake, until something depends on it.
ByteRanges unwritten_in_copy(const Side& target, const std::optional<Side>& source) {
  ByteRanges moved;
  if (!source || source->has_gaps() || target.has_gaps()) return moved;
  const std::size_t shift = target.hull().begin - source->hull().begin;
  for (const ByteRange& range : source->block()->unwritten & source->bytes())
    moved.append({range.begin + shift, range.end + shift});
  return moved;
}

void note_uses(const Transfer& transfer, const Moment& when) {
  const std::string by = words("a ", transfer.operation);
  if (const std::optional<Side>& source = transfer.source)
    note_use(*source->block(), {when, by, source->bytes(), {}});
  for (const Side& target : transfer.targets) {
    Use use{when, by, target.bytes(), target.bytes()};
    use.keep_undo(target.block()->bytes());
    note_use(*target.block(), std::move(use));
  }
}

}  // namespace

void refuse_if_freed(const void* start) {
  if (const std::optional<std::string> label = Block::freed_around(start))
    fail("deep_copy", {}, Fault::freed(*label).what());
}

Side::Side(const void* start, std::size_t bytes) : block_(Block::around(start)), hull_{} {
  if (!block_) refuse_if_freed(start);
  if (!block_) fail("deep_copy", {}, "an unmanaged View is over memory that is not the space's");
  if (!block_->holds(start, bytes))
    fail("deep_copy", {}, "an unmanaged View goes out of the bounds of ", block_->name());
  const std::size_t begin = offset_in(block_->bytes(), start);
  hull_ = {begin, begin + bytes};
}

Side Side::strided(const StridedCopy& copy, bool target) {
  StridedCopy own = copy;
  if (!target) own.to_strides = copy.from_strides;
  Index last = 0, unused = 0;
  own.locate(own.count - 1, last, unused);
  Side side(target ? copy.to : copy.from, static_cast<std::size_t>((last + 1) * own.word_bytes));
  side.gaps_ = own;
  return side;
}

ByteRanges Side::bytes() const {
  if (!gaps_) return ByteRanges(hull_);
  std::vector<std::byte> marks(hull_.end);
  for (Index k = 0, at = 0, unused = 0; k < gaps_->count; ++k) {
    gaps_->locate(k, at, unused);
    std::fill_n(&marks[hull_.begin + at * gaps_->word_bytes], gaps_->word_bytes, std::byte{1});
  }
  return not_zero(marks);
}

Blocks Transfer::blocks() const {
  Blocks all;
  if (source) all.push_back(source->block());
  for (const Side& target : targets) all.push_back(target.block());
  return all;
}

void Transfer::run(Access& access, const Moment* when) const {
  const bool copies_nothing = source && source->block()->never_used;
  try {
    for (const auto& block : blocks())
      if (block->freed()) throw Fault::freed(block->label);
    if (copies_nothing && targets.empty())
      throw Error("it reads " + source->block()->name() +
                  ", which was allocated without zeroing and never written");
    access.open_only(blocks());
    if (when != nullptr) note_uses(*this, *when);
  } catch (const Error& error) {
    fail(operation, {}, error.what());
  }
  move();
  for (const Side& target : targets) {
    ByteRanges& unwritten = target.block()->unwritten;
    const ByteRanges copied = unwritten_in_copy(target, source);
    unwritten = (unwritten.empty() ? unwritten : unwritten - target.bytes()) | copied;
    target.block()->never_used = copies_nothing && copied.bytes() == target.block()->bytes().size();
  }
}

}  // namespace refrain::detail::checked
