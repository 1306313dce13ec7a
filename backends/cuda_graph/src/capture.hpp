#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <refrain/core/base/error.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

#include "nodes.hpp"

namespace refrain::detail::cuda {

/// The order and kinds of a graph's nodes, without their arguments and extents.
using Signature = std::vector<std::uintptr_t>;

/// A native function did what no graph can hold. It would work without one.
struct NotCapturable : Error {
  using Error::Error;
};
/// A native function's work has gone to a stream that is not the space's, and has run.
struct WrongStream : Error {
  using Error::Error;
};

/// Turns the work that a queue is given into a graph.
///
/// Native work is captured from the queue's own stream, so that a library handle which was bound to
/// that stream once stays right. While that is captured no thread can use the legacy default
/// stream, so a non-blocking stream is captured until the first such work. To go into a node's body
/// or start a branch, the capture ends and begins again at another place in the graph.
class Capture final : public LaunchSink, Immovable {
 public:
  enum class From : std::uint8_t { any_stream, queue_stream };

  struct Result {
    Graph graph;
    Signature signature;
    /// Those of the queue's own kernels and copies, in order.
    Nodes nodes;
  };

  /// The caller makes the queue's GPU the current one for each call here.
  Capture(DeviceQueue& queue, std::string_view label, From from);
  /// Gives nothing if the capture was invalidated, and the cause is unknown.
  static std::optional<Result> of(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue);
  /// The same for a graph that will be launched when `enqueue` is long over. It tries again, and
  /// gives nothing if the graph copies host memory that is not pinned.
  static std::optional<Result> for_later(DeviceQueue& queue, std::string_view label,
                                         FunctionRef<void()> enqueue);
  /// The capture of a queue that is `capturing` a program.
  static Capture& current(const DeviceQueue& queue) { return static_cast<Capture&>(*queue.sink()); }

  ~Capture() override;

  Result finish();
  cudaGraph_t graph() const { return root_.get(); }
  bool invalidated() const;
  /// Whether native functions are known to use the right stream, and need no test of that.
  void trust_natives(bool trusted) { trusted_ = trusted; }
  /// Appends a copy of a graph.
  void add_child(cudaGraph_t child);

  /// Whether work is going into a WHILE or IF node.
  bool in_node_body() const { return graph_ != root_.get(); }
  cudaGraphConditionalHandle new_condition() const;
  /// Appends a WHILE or IF node, and captures `body` inside it.
  void add_conditional(cudaGraphConditionalNodeType type, cudaGraphConditionalHandle condition,
                       FunctionRef<void()> body);

  Stream stream() const override { return stream_; }
  void launch(KernelLaunch launch) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void run_native(const NativeCall& call) override;
  void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) override;

 private:
  enum class Mark : std::uint8_t { copy, native, body, branch, end };

  /// The most branches that run side by side. Each has 2.5 megabytes of scratch memory.
  static constexpr std::size_t most_scratch_slots = 16;

  /// Begins to capture into `graph_`, after these nodes.
  void resume(const Nodes& after);
  /// The nodes that the next one will follow.
  std::span<const cudaGraphNode_t> frontier() const;
  /// A copy of those.
  Nodes last_nodes() const;
  /// Ends the capture for now, and gives its frontier.
  Nodes pause();
  cudaError_t end_capture() noexcept;
  void mark(Mark what);
  void call_native(const NativeCall& call);
  void call_and_check_stream(const NativeCall& call);
  void capture_apart(const NativeCall& call);

  DeviceQueue& queue_;
  Gpu::Capturing capturing_;
  std::string_view label_;
  OwnedStream stand_in_;
  /// What is captured now, and what native work must be captured from.
  Stream stream_, native_stream_;
  DeviceQueue::Redirection redirection_;
  Graph root_, apart_graph_;
  cudaGraph_t graph_ = nullptr;
  bool running_ = false, failed_ = false, trusted_ = false;
  Signature signature_;
  Nodes nodes_;
  /// Whether the last node is a kernel of ours that the next may overlap.
  bool follows_kernel_ = false;
  /// Whether kernels may be overlapped at all.
  bool may_overlap_ = true;
  /// The branch being captured may use this many of the queue's scratch slots, from the current one
  /// on.
  std::size_t free_slots_ = most_scratch_slots;
};

}  // namespace refrain::detail::cuda
