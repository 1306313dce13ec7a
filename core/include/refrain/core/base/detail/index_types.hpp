#pragma once

// A body may take its index as any integer, so long as that holds the whole range.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <refrain/core/base/detail/kernel_fault.hpp>

namespace refrain::detail {

template <class... Types>
struct TypeList {};

template <std::size_t>
struct IndexAt {
  using Type = Index;
};

/// Whether a body takes a `T` between `Before` and `After` without narrowing it, which braces
/// forbid. They also keep a generic parameter from being deduced, and so from being instantiated.
template <class Body, class Before, class T, class After>
inline constexpr bool takes_whole = false;
template <class Body, class... Before, class T, class... After>
  requires requires(const Body& body, T& index) {
    body(std::declval<Before>()..., {index}, std::declval<After>()...);
  }
inline constexpr bool takes_whole<Body, TypeList<Before...>, T, TypeList<After...>> = true;

template <class Body, class Before, class I, class After, class Candidate, class... Narrower>
constexpr auto widest_taken() {
  if constexpr (takes_whole<Body, Before, Candidate, After>)
    return std::type_identity<Candidate>{};
  else if constexpr (sizeof...(Narrower) > 0)
    return widest_taken<Body, Before, I, After, Narrower...>();
  else
    return std::type_identity<I>{};
}

/// The integer that a body turns an index of type `I` into. It is `I` if nothing can be lost.
template <class Body, class Before, class I, class After>
using IndexParameter =
    typename decltype(widest_taken<Body, Before, I, After, I, std::int64_t, std::uint64_t,
                                   std::int32_t, std::uint32_t, std::int16_t, std::uint16_t,
                                   std::int8_t, std::uint8_t>())::type;

template <class T>
REFRAIN_FUNCTION constexpr bool is_negative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>)
    return value < 0;
  else
    return false;
}

template <class To, class From>
REFRAIN_FUNCTION constexpr bool fits_in(From value) {
  const auto passed = static_cast<To>(value);
  return static_cast<From>(passed) == value && is_negative(passed) == is_negative(value);
}

/// What goes wrong if the indices [begin, end) are passed as a `Parameter`.
template <class Parameter, class I>
REFRAIN_FUNCTION KernelFault narrowing([[maybe_unused]] I begin, [[maybe_unused]] I end) {
  if constexpr (!std::is_same_v<Parameter, I>) {
    if (begin < end && !(fits_in<Parameter>(begin) && fits_in<Parameter>(static_cast<I>(end - 1))))
      return {KernelFault::Kind::narrow_index,
              static_cast<Index>(fits_in<Parameter>(begin) ? end - 1 : begin), sizeof(Parameter)};
  }
  return {};
}

/// Throws unless index `d` of `rank`, which `Rest` follow, can hold [begin, end).
template <class Body, std::size_t d, std::size_t rank, class... Rest>
void check_index(std::string_view label, Index begin, Index end) {
  [&]<std::size_t... before, std::size_t... after>(std::index_sequence<before...>,
                                                   std::index_sequence<after...>) {
    using Parameter = IndexParameter<Body, TypeList<typename IndexAt<before>::Type...>, Index,
                                     TypeList<typename IndexAt<after>::Type..., Rest...>>;
    const KernelFault fault = narrowing<Parameter>(begin, end);
    if (fault.kind != KernelFault::Kind::none) fail(fault, label);
  }(std::make_index_sequence<d>{}, std::make_index_sequence<rank - 1 - d>{});
}

}  // namespace refrain::detail
