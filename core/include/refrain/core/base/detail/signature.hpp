#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

namespace refrain::detail {

template <class Member, std::size_t place>
inline constexpr bool is_copy = false;

template <class Result, class Function, class... Parameters, bool nothrow, std::size_t place>
  requires(place < sizeof...(Parameters))
inline constexpr bool is_copy<Result (Function::*)(Parameters...) const noexcept(nothrow), place> =
    !std::array{std::is_reference_v<Parameters>...}[place];

/// Whether a lambda or functor takes the parameter at `place`, counting from 0, by value, so
/// that its changes would be lost. One that is generic or overloaded cannot be judged, and passes.
template <class Function, std::size_t place>
concept TakesCopy = is_copy<decltype(&Function::operator()), place>;

}  // namespace refrain::detail
