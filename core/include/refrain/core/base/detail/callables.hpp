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

/// A function that only reads a parameter, and returns a value, is meant to return the change.
template <class Result, class Parameter>
inline constexpr bool loses_change =
    !std::is_reference_v<Parameter> ||
    (std::is_const_v<std::remove_reference_t<Parameter>> && !std::is_void_v<Result>);

template <class Member, std::size_t place>
inline constexpr bool is_copy = false;

template <class Result, class Function, class... Parameters, bool nothrow, std::size_t place>
  requires(place < sizeof...(Parameters))
inline constexpr bool is_copy<Result (Function::*)(Parameters...) const noexcept(nothrow), place> =
    std::array{loses_change<Result, Parameters>...}[place];

/// Whether a lambda or functor would lose its changes to the parameter at `place`, counting from 0:
/// it takes that by value, or returns its new value. One that is generic or overloaded cannot be
/// judged, and passes.
template <class Function, std::size_t place>
concept TakesCopy = is_copy<decltype(&Function::operator()), place>;

}  // namespace refrain::detail
