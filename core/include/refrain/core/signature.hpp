#pragma once

#include <type_traits>

namespace refrain::detail {

template <class Member, int place>
inline constexpr bool is_copy = false;

template <class Result, class Function, class... Parameters, bool nothrow, int place>
inline constexpr bool is_copy<Result (Function::*)(Parameters...) const noexcept(nothrow), place> =
    [] {
      int k = 0;
      return ((k++ == place && !std::is_reference_v<Parameters>) || ...);
    }();

/// Whether a lambda or functor takes the parameter at `place`, counting from 0, by value, so
/// that its changes would be lost. One that is generic or overloaded cannot be judged, and passes.
template <class Function, int place>
concept TakesCopy = is_copy<decltype(&Function::operator()), place>;

}  // namespace refrain::detail
