#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <refrain/core/function_ref.hpp>
#include <refrain/core/plan.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

/// Turns operations that need no host into one function that queues them all.
using Compile = std::function<std::function<void()>(std::string_view, std::span<const Operation>)>;

/// What a Recording holds.
class Recorded : public std::enable_shared_from_this<Recorded> {
 public:
  /// Collects what `body` gives to the queue. A backend without graphs has no `compile`.
  Recorded(Queue& queue, std::string_view label, Compile compile, FunctionRef<void()> body);

  std::string_view label() const { return label_; }
  Queue& queue() const { return *queue_; }
  bool host_driven() const;
  Plan plan() const;

  /// Builds the graphs, unless that is done.
  void prepare() const;
  /// Queues the operations in the fastest way.
  void launch() const;
  /// A launch, as part of something larger.
  Operation as_operation() const;

 private:
  std::string label_;
  std::shared_ptr<Queue> queue_;
  Compile compile_;
  Operations operations_;
  /// The host-driven operations, and a graph for each run of others.
  mutable std::optional<std::vector<std::function<void()>>> stages_;
};

}  // namespace detail

/// Work recorded once, to be launched many times or used as a step of a program.
/// It is a cheap handle, and keeps the Views that its work uses alive.
class Recording {
 public:
  /// Only `record` makes a Recording.
  explicit Recording(std::shared_ptr<const detail::Recorded> recorded)
      : recorded_(std::move(recorded)) {}

  /// Queues all the work, with the values it captured when recorded. It can itself be recorded.
  void launch() const;
  /// The name given to `record`.
  std::string_view label() const { return recorded_->label(); }
  /// How a launch is run, as "graph" or "replay", and why.
  Plan plan() const { return recorded_->plan(); }

  const detail::Recorded& detail_recorded() const { return *recorded_; }

 private:
  std::shared_ptr<const detail::Recorded> recorded_;
};

namespace detail {

/// `record`, for work that will most likely become part of another graph. Its own is built only if
/// it is launched.
template <class Space>
Recording record_part(const Space& space, std::string_view label, FunctionRef<void()> body) {
  Compile compile;
  if constexpr (requires { space.compiler(); }) compile = space.compiler();
  return Recording(std::make_shared<Recorded>(space.queue(), label, std::move(compile), body));
}

}  // namespace detail

/// Calls `body` once and records, without running, the work that it gives to `space`. Inside it,
/// waiting, allocating and using another queue throw.
///
/// A space with `compiler()`, which gives a `detail::Compile`, launches recordings as graphs.
template <ExecutionSpace Space, std::invocable Body>
Recording record(const Space& space, std::string_view label, Body&& body) {
  Recording recording = detail::record_part(space, label, [&] { std::forward<Body>(body)(); });
  if (detail::Recorder::current() == nullptr) recording.detail_recorded().prepare();
  return recording;
}

}  // namespace refrain
