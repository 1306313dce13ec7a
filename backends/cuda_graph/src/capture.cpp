#include "capture.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <refrain/core/error.hpp>

#include "nodes.hpp"

namespace refrain::detail::cuda {
namespace {

// CUDA 13 gave the plain names to the forms of these calls that take edge data.
#if CUDART_VERSION >= 13000
constexpr auto get_capture_info = cudaStreamGetCaptureInfo;
constexpr auto add_node = cudaGraphAddNode;
#else
constexpr auto get_capture_info = cudaStreamGetCaptureInfo_v3;
constexpr auto add_node = cudaGraphAddNode_v2;
#endif

constexpr std::string_view workspace_remedy =
    "; for cuBLAS, call cublasSetWorkspace after cublasSetStream";

}  // namespace

Capture::Capture(DeviceQueue& queue, std::string_view label)
    : queue_(queue), label_(label), stream_(queue.stream()), diverted_(queue, *this) {
  if (is_legacy(stream_)) {
    // It cannot be captured. A blocking stream in its place makes any use of it an error, where
    // that work would otherwise run once and be left out of the graph.
    check(cudaStreamCreate(&stream_), "creating a stream", label);
    stand_in_.reset(stream_);
  }
  check(cudaGraphCreate(&graph_, 0), "creating the graph", label);
  root_.reset(graph_);
}

Capture::~Capture() {
  if (running_) ignore(end_capture());
}

Capture::Result Capture::of(DeviceQueue& queue, std::string_view label,
                            FunctionRef<void()> enqueue) {
  Capture capture(queue, label);
  capture.resume({});
  enqueue();
  capture.pause();
  return {std::move(capture.root_), std::move(capture.signature_), std::move(capture.nodes_)};
}

void Capture::resume(const Nodes& after) {
  // A thread-local capture leaves other threads free to allocate and wait.
  check(cudaStreamBeginCaptureToGraph(stream_, graph_, after.data(), nullptr, after.size(),
                                      cudaStreamCaptureModeThreadLocal),
        "starting to capture the graph", label_);
  running_ = true;
}

std::span<const cudaGraphNode_t> Capture::frontier() const {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  const cudaGraphEdgeData* edges = nullptr;  // the plain edges that replace them are stronger
  std::size_t count = 0;
  check(get_capture_info(stream_, &status, nullptr, nullptr, &nodes, &edges, &count),
        "capturing the graph", label_);
  if (status != cudaStreamCaptureStatusActive)  // the nodes are then undefined
    check(cudaErrorStreamCaptureInvalidated, "capturing the graph", label_);
  return {nodes, count};
}

Capture::Nodes Capture::pause() {
  const std::span<const cudaGraphNode_t> nodes = frontier();
  Nodes last(nodes.begin(), nodes.end());
  check(end_capture(), "capturing the graph", label_);
  return last;
}

cudaError_t Capture::end_capture() noexcept {
  running_ = false;
  cudaGraph_t ended = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream_, &ended);
  // After a spoilt capture, driver 580 has destroyed its graph. If that was a node's body,
  // destroying the root would crash, so the root is abandoned.
  if (status != cudaSuccess) root_.release();  // NOLINT(bugprone-unused-return-value)
  return status;
}

void Capture::mark(Mark what) {
  signature_.push_back(static_cast<std::uintptr_t>(what));
  follows_kernel_ = false;
}

cudaGraphConditionalHandle Capture::new_condition() const {
  cudaGraphConditionalHandle condition = 0;
  check(cudaGraphConditionalHandleCreate(&condition, graph_, 0, 0), "creating a condition");
  return condition;
}

void Capture::add_conditional(cudaGraphConditionalNodeType type,
                              cudaGraphConditionalHandle condition, FunctionRef<void()> body) {
  const Nodes before = pause();
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = condition;
  parameters.conditional.type = type;
  parameters.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  check(add_node(&node, graph_, before.data(), nullptr, before.size(), &parameters),
        "adding a conditional node");

  cudaGraph_t parent = std::exchange(graph_, parameters.conditional.phGraph_out[0]);
  mark(Mark::body);
  signature_.push_back(type);
  resume({});
  body();
  // An empty body hangs a driver older than CUDA 12.8's.
  if (const char idle = 0; frontier().empty()) queue_.fill(queue_.scratch().partials, &idle, 1, 1);
  pause();
  mark(Mark::end);
  graph_ = parent;
  resume({node});
}

void Capture::launch(KernelLaunch launch) {
  LaunchShape& shape = launch.shape;
  shape.overlapped = shape.overlapped && follows_kernel_ && may_overlap_;
  follows_kernel_ = !shape.cooperative && !shape.one_cluster;
  signature_.push_back(reinterpret_cast<std::uintptr_t>(launch.kernel));
  signature_.push_back(shape.one_cluster ? 1 + shape.blocks : int{shape.cooperative});
  launch_on(stream_, launch);
  nodes_.push_back(frontier().front());
}

void Capture::copy(void* to, const void* from, std::size_t bytes) {
  mark(Mark::copy);
  copy_on(stream_, to, from, bytes);
  nodes_.push_back(frontier().front());
}

bool Capture::spoilt() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  ignore(cudaStreamIsCapturing(stream_, &status));
  return status != cudaStreamCaptureStatusActive;
}

void Capture::run_native(std::string_view label, FunctionRef<void()> work) {
  const auto refuse_if_spoilt = [&] {
    if (!spoilt()) return;
    cudaGetLastError();
    fail("native", label,
         "it waited, allocated or used the default stream, which a graph cannot hold; only queue "
         "work on space.stream(), and do the rest beforehand or in a host_task" +
             std::string(workspace_remedy));
  };
  mark(Mark::native);
  signature_.push_back(std::hash<std::string_view>{}(label));
  const bool might_overlap = std::exchange(may_overlap_, false);  // its nodes are not seen here
  try {
    work();
  } catch (...) {
    may_overlap_ = might_overlap;
    refuse_if_spoilt();
    throw;
  }
  may_overlap_ = might_overlap;
  mark(Mark::end);
  refuse_if_spoilt();
  if (in_node_body() && unfit_for_node_body(graph_))
    fail("native", label,
         "it queued an allocation, an event, a host function or a copy of unpinned host memory, "
         "which a loop or branch on the device cannot hold; do that beforehand or in a host_task" +
             std::string(workspace_remedy));
}

// Branches share out the tracks. With more branches than tracks, those of a track run in order.
void Capture::run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) {
  const std::size_t first = queue_.track(), tracks = free_tracks_;
  const std::size_t width = std::min(count, tracks);
  const Nodes fork = pause();
  free_tracks_ = tracks / width;
  // A kernel that starts early would hold its multiprocessors against the other branches.
  const bool might_overlap = std::exchange(may_overlap_, false);
  Nodes join;
  for (std::size_t side = 0; side < width; ++side) {
    queue_.set_track(first + side * free_tracks_);
    mark(Mark::branch);
    resume(fork);
    for (std::size_t k = side; k < count; k += width) branch(k);
    for (cudaGraphNode_t node : pause())
      if (std::ranges::find(join, node) == join.end()) join.push_back(node);
  }
  mark(Mark::end);
  may_overlap_ = might_overlap;
  free_tracks_ = tracks;
  queue_.set_track(first);
  resume(join);
}

}  // namespace refrain::detail::cuda
