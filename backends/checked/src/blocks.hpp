#pragma once

// The space's memory. Each allocation is a block with pages of its own between two guard pages. A
// block is closed (`PROT_NONE`) except while work on it runs.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <refrain/checked/checked_memory.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/error.hpp>

#include "byte_ranges.hpp"

namespace refrain::detail::checked {

/// Held for all that touches a block or a queue, so one kernel runs at a time in the process.
std::unique_lock<std::recursive_mutex> lock_everything();
std::unique_lock<std::recursive_mutex> try_to_lock_everything();

std::size_t page_bytes();

using Bytes = std::span<const std::byte>;

/// The offset of an address in these bytes. It wraps round to a huge value for one before them.
inline std::size_t offset_in(Bytes bytes, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bytes.data());
}
inline bool lies_in(Bytes bytes, const void* address) {
  return offset_in(bytes, address) < bytes.size();
}

struct Use;

class Block : public std::enable_shared_from_this<Block>, Immovable {
 public:
  /// Zeroed and closed, or null if there is not enough memory.
  static std::shared_ptr<Block> make(std::size_t bytes);
  /// The block whose pages or guards hold this address, or null.
  static std::shared_ptr<Block> around(const void* address);

  /// The label of the recently freed block that held this address, if any.
  static std::optional<std::string> freed_around(const void* address);

  ~Block();

  /// Gives back the memory of a closed block, which waiting work may still hold.
  void free();

  std::string name() const { return "View " + in_quotes(label); }
  bool freed() const { return freed_; }
  std::span<std::byte> bytes() const { return bytes_; }
  bool holds(const void* address, std::size_t count = 1) const;
  /// Whether the canary bytes between an open block and its guard pages are intact. It rewrites
  /// them.
  bool check_canaries() const;

  std::string label = "unlabelled";
  ElementType element;
  /// What was allocated without zeroing, or copied from such memory, and is known not to have been
  /// written since.
  ByteRanges unwritten;
  /// Whether it was allocated so, and no work has opened it.
  bool never_used = false;
  /// The latest uses of the block that other work may overlap.
  std::vector<std::shared_ptr<const Use>> uses;

 private:
  friend class Access;
  Block(std::span<std::byte> mapping, std::size_t bytes);
  void protect(int rights) const;

  std::span<std::byte> mapping_, bytes_;
  bool freed_ = false;
};

using Blocks = std::vector<std::shared_ptr<Block>>;

std::size_t bytes_of(const Blocks& blocks);

/// The blocks that the aligned words among these bytes point into.
Blocks blocks_named_in(std::span<const std::byte> captures);

/// Keeps some blocks open while it lives. There is one at a time.
class Access : Immovable {
 public:
  Access() = default;
  ~Access() { open_only({}); }

  /// Says whether it has opened the block, which it cannot if that was open or is freed.
  bool open(const std::shared_ptr<Block>& block);
  void open_only(const Blocks& blocks);

 private:
  Blocks open_;
};

}  // namespace refrain::detail::checked
