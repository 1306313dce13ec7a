#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

/// Builds a device graph of operations that need no host, and returns the function that launches
/// it. The function is empty if the device refused the graph.
using Compile = std::function<std::function<void()>(std::string_view, std::span<const Operation>)>;

/// Whose code a recording's body is.
enum class Author : std::uint8_t {
  /// The library's.
  library,
  /// A user's callback inside an algorithm, which cannot know the State of that algorithm's
  /// program.
  callback,
  /// A user's, given to `record`.
  user,
};

struct Swaps;

/// What a Recording holds.
class Recorded : public std::enable_shared_from_this<Recorded> {
 public:
  /// Collects what `body` gives to the queue. A backend without graphs has no `compile`.
  Recorded(Queue& queue, std::string_view label, Author author, Compile compile,
           FunctionRef<void()> body);

  /// Whether, as a step, it may reach the program's State through the Scalar.
  bool may_know_state() const { return author_ == Author::user; }
  std::string_view label() const { return label_.text(); }
  const Label& identity() const { return label_; }
  Queue& queue() const { return *queue_; }
  bool host_driven() const;
  Plan plan() const;

  /// Builds the graphs now, unless it is made for a larger recording.
  void prepare_if_outermost() const;
  /// Queues the operations in the fastest way.
  void launch() const;
  /// A launch, as part of something larger.
  Operation as_operation() const;
  /// Throws if its body has swapped Views, and their values are no longer where it expects them.
  void note_launch() const;
  /// Throws if these, launched in turn, leave Views swapped, so that they cannot be launched again.
  static void require_repeatable(std::span<const Recorded* const> steps);

 private:
  void prepare() const;

  Label label_;
  Author author_;
  std::shared_ptr<Queue> queue_;
  Compile compile_;
  Operations operations_;
  std::shared_ptr<const Swaps> swaps_;
  /// The host-driven operations, and a graph for each run of others.
  mutable std::optional<std::vector<std::function<void()>>> stages_;
  /// Whether the device refused a graph for some of the operations.
  mutable bool refused_ = false;
};

}  // namespace detail

/// Work that was recorded once, to be launched many times or used as a step of a program. On
/// CudaGraph it is a CUDA graph. Copies share it, and it keeps the Views that its work uses alive.
class Recording {
 public:
  /// Only `record` makes a Recording.
  explicit Recording(std::shared_ptr<const detail::Recorded> recorded)
      : recorded_(std::move(recorded)) {}

  /// Queues all the work, with the values it captured when recorded. It can itself be recorded. If
  /// the body left two Views swapped, a second launch in a row throws.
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
Recording record_part(const Space& space, std::string_view label, FunctionRef<void()> body,
                      Author author = Author::library) {
  Compile compile;
  if constexpr (requires { space.compiler(); }) compile = space.compiler();
  return Recording(
      std::make_shared<Recorded>(space.queue(), label, author, std::move(compile), body));
}

}  // namespace detail

/// Records, without running it, the work that `body` gives to `space`. `body` is called once, and
/// the values that its kernels capture are frozen. Inside it, waiting, making a solver, using
/// another queue and calling CUDA outside `native` all throw. The work of a thread that the body
/// starts, hands the space to and waits for is recorded too.
///
/// A backend with `compiler()`, which returns a `detail::Compile`, launches recordings as graphs.
template <ExecutionSpace Space, std::invocable Body>
Recording record(const Space& space, std::string_view label, Body&& body) {
  Recording recording =
      detail::record_part(space, label, [&] { std::forward<Body>(body)(); }, detail::Author::user);
  recording.detail_recorded().prepare_if_outermost();
  return recording;
}

}  // namespace refrain
