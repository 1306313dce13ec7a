#pragma once

#include <concepts>
#include <utility>

namespace refrain::detail {

template <class Signature>
class FunctionRef;

/// Lends a callable to compiled code for the length of one call, without copying or allocating.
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

}  // namespace refrain::detail
