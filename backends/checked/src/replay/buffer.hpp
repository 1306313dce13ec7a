#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace refrain::detail::checked {

/// A vector that passes its memory on to a later one. The allocator gives large pieces back to the
/// system, and to fault them in again for each kernel took half the time of a graph search.
template <class T>
class Buffer : public std::vector<T> {
 public:
  Buffer() = default;
  /// Empty, with room for `count`.
  explicit Buffer(std::size_t count) {
    const auto fits = [count](const std::vector<T>& spare) {
      return count <= spare.capacity() && spare.capacity() <= 2 * count;
    };
    if (const auto spare = std::ranges::find_if(spares(), fits); spare != spares().end()) {
      this->swap(*spare);
      spares().erase(spare);
    }
    this->reserve(count);
  }
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&& other) noexcept {
    this->swap(other);
    return *this;
  }

  ~Buffer() {
    const std::size_t bytes = this->capacity() * sizeof(T);
    if (bytes < least_bytes || bytes > most_bytes) return;
    if (spares().size() == most_spares) spares().erase(spares().begin());
    this->clear();
    spares().emplace_back().swap(*this);
  }

 private:
  static constexpr std::size_t least_bytes = 1 << 15, most_bytes = 1 << 23, most_spares = 16;

  /// The oldest first. Only a kernel's replays use them, under the global lock.
  static std::vector<std::vector<T>>& spares() {
    static auto* const all = new std::vector<std::vector<T>>;
    return *all;
  }
};

}  // namespace refrain::detail::checked
