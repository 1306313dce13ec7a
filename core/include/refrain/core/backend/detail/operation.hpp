#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <typeinfo>
#include <utility>
#include <vector>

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

struct Operation;
using Operations = std::vector<Operation>;

/// One recorded call, and what it is made of.
struct Operation {
  /// How an operation's parts run.
  enum class Flow : std::uint8_t { in_order, side_by_side, repeated, conditional };

  /// The function that was called, as a literal.
  std::string_view kind;
  std::string label = {};
  /// Queues the work, parts included. It owns copies of all that it needs. The steps of a program
  /// have none, as only the whole can be queued.
  Closure enqueue = {};
  /// For a collective call that is skipped because of an exception: fails it on the other ranks
  /// too. It is called while that exception is handled.
  std::function<void()> abandon = {};
  /// Whether `enqueue` may wait for the device, which no device graph can hold.
  bool host_driven = false;
  /// Identifies hidden memory that it writes. Branches with the same workspace run in order.
  const void* workspace = nullptr;
  /// The type of a native function, which tells it from others with its label.
  const std::type_info* function = nullptr;
  /// How it runs and why, for a drawing.
  std::string note = {};
  Flow flow = Flow::in_order;
  std::shared_ptr<const Operations> parts = {};
};

/// Queues the operations one by one. If one throws, the rest are abandoned.
void replay(std::span<const Operation> operations);

}  // namespace refrain::detail
