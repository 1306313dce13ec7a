#include "blocks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <utility>

#include <refrain/core/base/detail/per_process.hpp>

#include "quarantine.hpp"

namespace refrain::detail::checked {

struct AllBlocks {
  std::recursive_mutex mutex;
  /// By the start of their mappings.
  std::map<const void*, Block*> by_start;
  Quarantine freed;
};

namespace {

std::map<const void*, Block*>& all_blocks() { return the<AllBlocks>().by_start; }

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_everything() {
  return std::unique_lock(the<AllBlocks>().mutex);
}

std::unique_lock<std::recursive_mutex> try_to_lock_everything() {
  return {the<AllBlocks>().mutex, std::try_to_lock};
}

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

std::shared_ptr<Block> Block::make(std::size_t bytes) {
  const std::size_t length = round_up(bytes, page_bytes()) + 2 * page_bytes();
  // Writable at first, as only then does the system refuse more than it has.
  const auto map = [length] {
    return mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  };
  const auto lock = lock_everything();
  void* start = map();
  if (start == MAP_FAILED) {
    the<AllBlocks>().freed.clear();
    start = map();
  }
  if (start == MAP_FAILED) return nullptr;
  std::shared_ptr<Block> block(new Block({static_cast<std::byte*>(start), length}, bytes));
  block->check_canaries();
  mprotect(start, length, PROT_NONE);
  return block;
}

// The bytes end at the guard, or as near as their alignment allows.
Block::Block(std::span<std::byte> mapping, std::size_t bytes)
    : mapping_(mapping), bytes_(mapping.last(page_bytes() + round_up(bytes, 16)).first(bytes)) {
  const auto lock = lock_everything();
  all_blocks()[mapping_.data()] = this;
}

Block::~Block() {
  if (freed_) return;
  const auto lock = lock_everything();
  all_blocks().erase(mapping_.data());
  munmap(mapping_.data(), mapping_.size());
}

void Block::free() {
  const auto lock = lock_everything();
  freed_ = true;
  all_blocks().erase(mapping_.data());
  the<AllBlocks>().freed.add(mapping_, label);
}

std::optional<std::string> Block::freed_around(const void* address) {
  const auto lock = lock_everything();
  return the<AllBlocks>().freed.label_at(address);
}

std::shared_ptr<Block> Block::around(const void* address) {
  const auto lock = lock_everything();
  const auto after = all_blocks().upper_bound(address);
  if (after == all_blocks().begin()) return nullptr;
  Block& block = *std::prev(after)->second;
  return lies_in(block.mapping_, address) ? block.weak_from_this().lock() : nullptr;
}

bool Block::holds(const void* address, std::size_t count) const {
  return count <= bytes_.size() && offset_in(bytes_, address) <= bytes_.size() - count;
}

bool Block::check_canaries() const {
  constexpr std::byte mark{0xC3};
  const std::span pages = mapping_.subspan(page_bytes(), mapping_.size() - 2 * page_bytes());
  const std::size_t start = offset_in(pages, bytes_.data());
  bool whole = true;
  for (const std::span<std::byte> margin :
       {pages.first(start).last(std::min<std::size_t>(start, 64)),
        pages.subspan(start + bytes_.size())})
    for (std::byte& byte : margin) whole &= std::exchange(byte, mark) == mark;
  return whole;
}

void Block::protect(int rights) const {
  mprotect(mapping_.data() + page_bytes(), mapping_.size() - 2 * page_bytes(), rights);
}

void describe_block(const void* data, std::string_view label, const ElementType& element) {
  const auto lock = lock_everything();
  if (const std::shared_ptr<Block> block = Block::around(data)) {
    block->label = label;
    block->element = element;
  }
}

std::size_t bytes_of(const Blocks& blocks) {
  std::size_t bytes = 0;
  for (const auto& block : blocks) bytes += block->bytes().size();
  return bytes;
}

Blocks blocks_named_in(std::span<const std::byte> captures) {
  Blocks blocks;
  for (std::size_t at = 0; at + sizeof(void*) <= captures.size(); at += sizeof(void*)) {
    const void* word = nullptr;
    std::memcpy(&word, &captures[at], sizeof word);
    std::shared_ptr<Block> block = Block::around(word);
    if (block && std::ranges::count(blocks, block) == 0) blocks.push_back(std::move(block));
  }
  return blocks;
}

bool Access::open(const std::shared_ptr<Block>& block) {
  if (block->freed() || std::ranges::count(open_, block) > 0) return false;
  block->protect(PROT_READ | PROT_WRITE);
  block->never_used = false;
  open_.push_back(block);
  return true;
}

void Access::open_only(const Blocks& blocks) {
  std::erase_if(open_, [&](const std::shared_ptr<Block>& block) {
    if (std::ranges::count(blocks, block) > 0) return false;
    block->protect(PROT_NONE);
    return true;
  });
  for (const std::shared_ptr<Block>& block : blocks) open(block);
}

}  // namespace refrain::detail::checked

std::string_view refrain::CheckedMemory::detail_label(const detail::Owner& owner,
                                                      const void* data) {
  const auto block = detail::checked::Block::around(data);
  return owner.get() == nullptr && block ? std::string_view(block->label) : owner.label();
}
