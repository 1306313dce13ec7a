#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <refrain/cuda/check.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

namespace refrain::detail::cuda {

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const noexcept { ignore(cudaGraphDestroy(graph)); }
};
using Graph = std::unique_ptr<CUgraph_st, DestroyGraph>;

/// The order and kinds of a graph's nodes, without their arguments and extents.
using Signature = std::vector<std::uintptr_t>;

/// Turns the work that a queue is given into a graph.
///
/// All of it is captured from the queue's own stream, so that a library handle which was bound to
/// that stream once stays right. To go into a node's body or start a branch, the capture ends and
/// begins again at another place in the graph.
class Capture final : public Diversion {
 public:
  using Nodes = std::vector<cudaGraphNode_t>;

  struct Result {
    Graph graph;
    Signature signature;
    /// Those of the queue's own kernels and copies, in order.
    Nodes nodes;
  };

  /// The caller makes the queue's GPU the current one.
  static Result of(DeviceQueue& queue, std::string_view label, FunctionRef<void()> enqueue);
  /// The capture of a queue that is `capturing` a program.
  static Capture& current(const DeviceQueue& queue) {
    return static_cast<Capture&>(*queue.diversion());
  }

  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() override;

  /// Whether work is going into a WHILE or IF node.
  bool in_node_body() const { return graph_ != root_.get(); }
  cudaGraphConditionalHandle new_condition() const;
  /// Appends a WHILE or IF node, and captures `body` inside it.
  void add_conditional(cudaGraphConditionalNodeType type, cudaGraphConditionalHandle condition,
                       FunctionRef<void()> body);

  Stream stream() const override { return stream_; }
  void launch(KernelLaunch launch) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void run_native(std::string_view label, FunctionRef<void()> work) override;
  void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) override;

 private:
  enum class Mark : std::uint8_t { copy, native, body, branch, end };

  /// The most branches that run side by side. Each has two megabytes of scratch memory.
  static constexpr std::size_t most_tracks = 16;

  Capture(DeviceQueue& queue, std::string_view label);

  /// Begins to capture into `graph_`, after these nodes.
  void resume(const Nodes& after);
  /// The nodes that the next one will follow.
  std::span<const cudaGraphNode_t> frontier() const;
  /// Ends the capture for now, and gives its frontier.
  Nodes pause();
  cudaError_t end_capture() noexcept;
  void mark(Mark what);
  bool spoilt() const;

  DeviceQueue& queue_;
  std::string_view label_;
  OwnedStream stand_in_;
  Stream stream_;
  DeviceQueue::Diverted diverted_;
  Graph root_;
  cudaGraph_t graph_ = nullptr;
  bool running_ = false;
  Signature signature_;
  Nodes nodes_;
  /// Whether the last node is a kernel of ours that the next may overlap.
  bool follows_kernel_ = false;
  /// Whether kernels may be overlapped at all.
  bool may_overlap_ = true;
  /// The branch being captured may use this many of the queue's tracks, from the current one on.
  std::size_t free_tracks_ = most_tracks;
};

}  // namespace refrain::detail::cuda
