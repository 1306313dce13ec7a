#pragma once

#include <concepts>
#include <memory>
#include <tuple>
#include <utility>

namespace refrain::detail {

/// A function and its arguments, kept for later calls. Copies share them. They take one allocation
/// and then stay where they are, as moving a lambda of nvcc's copies each of its Views twice.
class Closure {
 public:
  Closure() = default;

  template <std::invocable Function>
    requires(!std::same_as<Function, Closure>)
  Closure(Function function) : Closure(of<Function>(std::move(function))) {}

  /// Makes a `Function` and its `Arguments` from the `sources`.
  template <class Function, class... Arguments, class... Sources>
  static Closure of(Sources&&... sources) {
    using Kept = std::tuple<Function, Arguments...>;
    Closure closure;
    closure.kept_ = std::make_shared<Kept>(std::forward<Sources>(sources)...);
    closure.call_ = [](const void* kept) {
      std::apply([](const Function& function, const Arguments&... its) { function(its...); },
                 *static_cast<const Kept*>(kept));
    };
    return closure;
  }

  void operator()() const { call_(kept_.get()); }

 private:
  std::shared_ptr<const void> kept_;
  void (*call_)(const void*) = nullptr;
};

}  // namespace refrain::detail
