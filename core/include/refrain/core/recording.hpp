#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

/// What a Recording holds.
struct Recorded {
  std::string label;
  std::shared_ptr<Queue> queue;
  std::vector<Operation> operations;
  /// The backend's faster way to queue all the operations, if it has one.
  std::function<void()> compiled;

  /// Queues the operations one by one.
  void replay() const;
  /// Queues the operations in the fastest way.
  void launch() const;
  bool host_driven() const;
};

}  // namespace detail

/// Work recorded once, to be launched many times or used as a step of a program.
/// It is a cheap handle, and keeps the Views that its work uses alive.
class Recording {
 public:
  /// For the library's use; `record` makes a Recording.
  explicit Recording(std::shared_ptr<const detail::Recorded> recorded)
      : recorded_(std::move(recorded)) {}

  /// Queues all the work, with the values it captured when recorded. It can itself be recorded.
  void launch() const;
  /// The name given to `record`.
  std::string_view label() const { return recorded_->label; }
  /// For the library's use.
  const detail::Recorded& recorded() const { return *recorded_; }

 private:
  std::shared_ptr<const detail::Recorded> recorded_;
};

/// Calls `body` once and records, without running, the patterns, copies, programs and launches that
/// it gives to `space`. Inside it, waiting, allocating and using another queue throw.
///
/// A space with `compile(recorded)` turns the operations into one function that queues them all.
template <ExecutionSpace Space, std::invocable Body>
Recording record(const Space& space, std::string_view label, Body&& body) {
  auto recorded = std::make_shared<detail::Recorded>();
  recorded->label = label;
  recorded->queue = space.queue().shared_from_this();
  {
    detail::Recorder recorder(space.queue(), label);
    std::forward<Body>(body)();
    recorded->operations = recorder.take();
  }
  if constexpr (requires { space.compile(*recorded); }) {
    if (!recorded->host_driven()) recorded->compiled = space.compile(*recorded);
  }
  return Recording(std::move(recorded));
}

}  // namespace refrain
