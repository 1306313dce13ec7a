#pragma once

// Between the standard containers and a space's memory.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include <refrain/core/copy.hpp>

namespace refrain::detail {

/// A new View in the space's memory with the values of a vector or a span, each converted to `T`.
template <class T, class Space, class Values>
View<T*, typename Space::Memory> upload(const Space& space, std::string_view label,
                                        const Values& values) {
  using From = typename Values::value_type;
  if constexpr (std::same_as<T, From>) {
    const View<T*, typename Space::Memory> view(space, label, values.size());
    deep_copy(space, view, View<const T*, Host>(values.data(), values.size()));
    return view;
  } else {
    std::vector<T> converted(values.size());
    std::ranges::transform(values, converted.begin(), [](From v) { return static_cast<T>(v); });
    return upload<T>(space, label, converted);
  }
}

/// Waits for the space, and gives a copy of a vector's values.
template <class Space, class T, class Memory>
std::vector<std::remove_const_t<T>> download(const Space& space, const View<T*, Memory>& view) {
  std::vector<std::remove_const_t<T>> values(static_cast<std::size_t>(view.size()));
  deep_copy(space, View<std::remove_const_t<T>*, Host>(values.data(), values.size()), view);
  return values;
}

}  // namespace refrain::detail
