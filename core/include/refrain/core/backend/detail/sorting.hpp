#pragma once

// A sort, without its types. A space with no `launch_sort(job)` has it done on the host. One that
// needs memory for it says how much by `sort_room(job)`.

#include <cstddef>
#include <cstdint>

#include <refrain/core/backend/detail/queue.hpp>

namespace refrain::detail {

enum class KeyKind : std::uint8_t { unsigned_integer, signed_integer, floating_point };

struct SortJob {
  KeyKind kind;
  /// 4 or 8 bytes each.
  void* keys;
  std::size_t key_bytes;
  /// 0, 4 or 8 bytes each, and aligned to that.
  void* values;
  std::size_t value_bytes;
  /// From 2 to 2^32 - 1.
  Index count;
  std::byte* room = nullptr;
  std::size_t room_bytes = 0;
};

/// Calls `work(k)` for each k below `count`, in any order or at once.
using ForParts = FunctionRef<void(int count, FunctionRef<void(int)> work)>;

/// Sorts memory that the host can reach, in this many parts.
void sort_on_host(const SortJob& job, int parts, ForParts for_parts);
void sort_on_host(const SortJob& job);
/// Sorts any queue's memory, by copying it to the host and back. It waits.
void sort_through_host(Queue& queue, const SortJob& job);

}  // namespace refrain::detail
