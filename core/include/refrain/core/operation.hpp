#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include <refrain/core/closure.hpp>

namespace refrain::detail {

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
  /// For a collective call that an exception has passed over: fails it on the other ranks too. It
  /// is called while that exception is handled.
  std::function<void()> abandon = {};
  /// Whether `enqueue` may wait for the device, which no device graph can hold.
  bool host_driven = false;
  /// Stands for memory that it writes and its caller cannot see.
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
