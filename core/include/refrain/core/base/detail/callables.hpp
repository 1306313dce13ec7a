#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace refrain::detail {

/// The base of a class that can be neither copied nor moved.
struct Immovable {
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;
};

/// Calls a function at the end of its scope, however that is left.
template <std::invocable Function>
class Finally : Immovable {
 public:
  explicit Finally(Function function) : function_(std::move(function)) {}
  ~Finally() { function_(); }

 private:
  Function function_;
};

template <class Signature>
class FunctionRef;

/// A non-owning reference to a callable, like `std::function_ref`.
template <class... Arguments>
class FunctionRef<void(Arguments...)> {
 public:
  template <std::invocable<Arguments...> Function>
  FunctionRef(const Function& function)
      : function_(&function), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Function*>(erased))(std::forward<Arguments>(arguments)...);
        }) {}

  void operator()(Arguments... arguments) const {
    call_(function_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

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
