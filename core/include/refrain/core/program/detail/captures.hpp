#pragma once

// Finds what a lambda or functor has captured, by scanning its bytes. Padding may hold anything, so
// a scan can give a false positive.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include <refrain/core/backend/memory.hpp>

namespace refrain::detail {

/// Whether `wanted(word)` holds for a word of `value` that could be a pointer.
template <class T, class Wanted>
bool any_word([[maybe_unused]] const T& value, [[maybe_unused]] const Wanted& wanted) {
  if constexpr (alignof(T) >= alignof(void*))
    for (std::size_t at = 0; at < sizeof(T); at += sizeof(void*)) {
      const void* word = nullptr;
      std::memcpy(&word, reinterpret_cast<const std::byte*>(&value) + at, sizeof word);
      if (wanted(word)) return true;
    }
  return false;
}

/// Whether it may have a View, a Scalar or a pointer for this address.
template <class T>
bool may_hold(const T& value, const void* address) {
  return any_word(value, [address](const void* word) { return word == address; });
}

/// Whether `wanted(resource)` holds for something that `value` is an Owner of.
template <class T, class Wanted>
bool owns_any(const T& value, const Wanted& wanted) {
  DeferredCounts copied;
  const Finally restore([outer = DeferredCounts::open(&copied)] { DeferredCounts::open(outer); });
  static_cast<void>(T(value));
  return std::ranges::any_of(copied.known(), wanted);
}

/// Whether it certainly holds a View or a Scalar of the allocation at this address, or of this
/// Owner's.
template <class T>
bool owns(const T& value, const void* address) {
  return may_hold(value, address) && owns_any(value, [address](const Resource* resource) {
           const auto* its = dynamic_cast<const Allocation*>(resource);
           return its != nullptr && its->data() == address;
         });
}
template <class T>
bool owns(const T& value, const Owner& owner) {
  return owner.get() != nullptr && may_hold(value, owner.get()) &&
         owns_any(value, [&](const Resource* resource) { return resource == owner.get(); });
}

}  // namespace refrain::detail
