#include "capture.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <refrain/cuda/control.hpp>
#include <refrain/cuda/device_scope.hpp>
#include <refrain/cuda_graph/graphs.hpp>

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

std::string about_native(const NativeCall& call, std::string_view problem) {
  return "native " + in_quotes(call.label) + ": " + std::string(problem);
}

}  // namespace

Capture::Capture(DeviceQueue& queue, std::string_view label, From from)
    : queue_(queue),
      capturing_(queue.gpu()),
      label_(label),
      stream_(from == From::any_stream ? queue.stream_to_capture() : queue.own_stream()),
      native_stream_(queue.own_stream()),
      redirection_(queue, *this),
      root_(make_graph(queue.gpu(), label)),
      graph_(root_.get()) {
  if (is_legacy(stream_)) {
    // It cannot be captured. A blocking stream in its place makes any use of it an error, where
    // that work would otherwise run once and be left out of the graph.
    stand_in_ = queue.make_stream(cudaStreamDefault);
    stream_ = native_stream_ = stand_in_.get();
  }
  resume({});
}

Capture::~Capture() {
  if (running_) queue_.gpu().dispose([this] { ignore(end_capture()); });
}

std::optional<Capture::Result> Capture::of(DeviceQueue& queue, std::string_view label,
                                           FunctionRef<void()> enqueue) {
  Capture capture(queue, label, From::any_stream);
  try {
    enqueue();
    return capture.finish();
  } catch (const NotCapturable&) {
    throw;
  } catch (...) {
    if (capture.invalidated()) return std::nullopt;
    throw;
  }
}

std::optional<Capture::Result> Capture::for_later(DeviceQueue& queue, std::string_view label,
                                                  FunctionRef<void()> enqueue) {
  constexpr int tries = 3;  // another thread may have invalidated it
  std::optional<Result> captured;
  for (int k = 0; k < tries && !captured; ++k) captured = of(queue, label, enqueue);
  // That memory may be a local of a native function.
  if (captured && copies_pageable_memory(nodes_of(captured->graph.get()))) return std::nullopt;
  return captured;
}

Capture::Result Capture::finish() {
  check(end_capture(), "capturing the graph", label_);
  return {std::move(root_), std::move(signature_), std::move(nodes_)};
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

Nodes Capture::last_nodes() const {
  const std::span<const cudaGraphNode_t> nodes = frontier();
  return {nodes.begin(), nodes.end()};
}

Nodes Capture::pause() {
  Nodes last = last_nodes();
  check(end_capture(), "capturing the graph", label_);
  return last;
}

cudaError_t Capture::end_capture() noexcept {
  running_ = false;
  cudaGraph_t ended = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream_, &ended);
  // After an invalidated capture, driver 580 has destroyed its graph. If that was a node's body,
  // destroying the root would crash, so the root is abandoned; `capture_apart` makes that rare.
  failed_ = status != cudaSuccess;
  if (failed_)
    (apart_graph_ ? apart_graph_ : root_).release();  // NOLINT(bugprone-unused-return-value)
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

void Capture::add_child(cudaGraph_t child) {
  const Nodes before = pause();
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddChildGraphNode(&node, graph_, before.data(), before.size(), child),
        "adding a child graph");
  resume({node});
}

void Capture::launch(KernelLaunch launch) {
  const DeviceScope scope(queue_.gpu());
  LaunchShape& shape = launch.shape;
  shape.overlapped = shape.overlapped && follows_kernel_ && may_overlap_;
  follows_kernel_ = !shape.cooperative && !shape.one_cluster;
  signature_.push_back(reinterpret_cast<std::uintptr_t>(launch.kernel));
  signature_.push_back(shape.one_cluster ? 1 + shape.blocks : int{shape.cooperative});
  launch.launcher(stream_, launch);
  nodes_.push_back(frontier().front());
}

void Capture::copy(void* to, const void* from, std::size_t bytes) {
  mark(Mark::copy);
  copy_on(stream_, to, from, bytes);
  nodes_.push_back(frontier().front());
}

bool Capture::invalidated() const {
  if (!running_) return failed_;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  ignore(cudaStreamIsCapturing(stream_, &status));
  return status != cudaStreamCaptureStatusActive;
}

void Capture::run_native(const NativeCall& call) {
  if (stream_ != native_stream_) {
    const Nodes before = pause();
    stream_ = native_stream_;
    resume(before);
  }
  mark(Mark::native);
  signature_.push_back(std::hash<std::string_view>{}(call.label));
  if (in_node_body() && !apart_graph_) {
    capture_apart(call);
    call_native(call);
  } else {
    call_and_check_stream(call);
  }
  mark(Mark::end);
}

void Capture::call_native(const NativeCall& call) {
  const cudaError_t earlier = cudaPeekAtLastError();  // not its fault, and not ours to clear
  const auto look_for_trouble = [&] {
    const cudaError_t trouble = cudaPeekAtLastError();
    if (trouble == earlier) return;
    if (trouble != cudaErrorStreamCaptureUnsupported && trouble != cudaErrorStreamCaptureImplicit)
      check(trouble, "native", call.label);
    cudaGetLastError();
    throw NotCapturable(
        about_native(call,
                     "it waited, allocated or used the default stream, which a graph "
                     "cannot hold; only queue work on space.stream(), and do the rest "
                     "beforehand or in a host_task")
            .append(workspace_remedy));
  };
  // Its nodes are not seen here.
  const Finally restore([was = std::exchange(may_overlap_, false), this] { may_overlap_ = was; });
  try {
    call.work();
  } catch (...) {
    look_for_trouble();
    throw;
  }
  look_for_trouble();
}

// A function that adds nothing to the graph has either no work or the wrong stream. A second call,
// under a tripwire, tells which.
void Capture::call_and_check_stream(const NativeCall& call) {
  if (trusted_ || call.knows_stream) return call_native(call);
  const std::size_t nodes = count_nodes(graph_);
  const Nodes last = last_nodes();
  // To wait for an event moves the frontier, though it adds no node.
  const auto gave_nothing = [&] {
    return !invalidated() && count_nodes(graph_) == nodes && last_nodes() == last;
  };
  call_native(call);
  if (!gave_nothing()) return;
  const auto calls_cuda = [&] {
    ThreadTripwire tripwire;
    call.work();
    return tripwire.tripped();
  };
  if (!calls_cuda() || !gave_nothing()) return;
  throw WrongStream(about_native(call,
                                 "it called CUDA but queued nothing on space.stream(), so its work "
                                 "cannot be put in order; bind its handles to that stream"));
}

void Capture::capture_apart(const NativeCall& call) {
  const Nodes before = pause();
  apart_graph_ = make_graph(queue_.gpu(), label_);
  cudaGraph_t body = std::exchange(graph_, apart_graph_.get());
  resume({});
  call_and_check_stream(call);
  pause();
  if (unfit_for_node_body(nodes_of(graph_)))
    throw NotCapturable(
        about_native(call,
                     "it queued an allocation, an event, a host function or a copy of "
                     "unpinned host memory, which a loop or branch on the device cannot "
                     "hold; do that beforehand or in a host_task")
            .append(workspace_remedy));
  apart_graph_.reset();
  graph_ = body;
  resume(before);
}

// The branches divide the scratch slots. With more branches than slots, those that share a slot run
// in order.
void Capture::run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) {
  const std::size_t first = queue_.scratch_slot(), slots = free_slots_;
  const std::size_t width = std::min(count, slots);
  const Nodes fork = pause();
  free_slots_ = slots / width;
  // A kernel that starts early would hold its multiprocessors against the other branches.
  const bool might_overlap = std::exchange(may_overlap_, false);
  Nodes join;
  for (std::size_t side = 0; side < width; ++side) {
    queue_.set_scratch_slot(first + side * free_slots_);
    mark(Mark::branch);
    resume(fork);
    for (std::size_t k = side; k < count; k += width) branch(k);
    for (cudaGraphNode_t node : pause())
      if (std::ranges::find(join, node) == join.end()) join.push_back(node);
  }
  mark(Mark::end);
  may_overlap_ = might_overlap;
  free_slots_ = slots;
  queue_.set_scratch_slot(first);
  resume(join);
}

bool capturing_node_body(const DeviceQueue& queue) {
  return queue.capturing() && Capture::current(queue).in_node_body();
}

Signal NodeDriver::open() const {
  if (!queue().capturing()) return {};
  return {Capture::current(queue()).new_condition(), true, true};
}

void NodeDriver::repeat(Signal signal, bool guarded, FunctionRef<void()> body) const {
  if (queue().capturing())
    Capture::current(queue()).add_conditional(cudaGraphCondTypeWhile, signal.handle, body);
  else
    HostDriver::repeat({}, guarded, body);
}

void NodeDriver::branch(Signal signal, FunctionRef<void()> body) const {
  if (queue().capturing())
    Capture::current(queue()).add_conditional(cudaGraphCondTypeIf, signal.handle, body);
  else
    HostDriver::branch({}, body);
}

namespace {

/// The capture is relaxed, so that it forbids no call and any thread can end it.
class StreamTripwire final : public Tripwire {
 public:
  StreamTripwire(const Gpu& gpu, Stream stream)
      : gpu_(gpu), capturing_(gpu), stream_(stream), graph_(make_graph(gpu, {})) {
    check(cudaStreamBeginCaptureToGraph(stream, graph_.get(), nullptr, nullptr, 0,
                                        cudaStreamCaptureModeRelaxed),
          "watching the stream");
  }

  ~StreamTripwire() override {
    gpu_.dispose([this] {
      cudaGraph_t ended = nullptr;
      // NOLINTNEXTLINE(bugprone-unused-return-value): a failed capture has destroyed its graph
      if (!succeeds(cudaStreamEndCapture(stream_, &ended))) graph_.release();
    });
  }

  /// An invalidated capture does not count: a ThreadTripwire knows whether this thread was to
  /// blame.
  bool tripped() override {
    const DeviceScope scope(gpu_);
    return count_nodes(graph_.get()) > 0;
  }

 private:
  const Gpu& gpu_;
  Gpu::Capturing capturing_;
  Stream stream_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<Tripwire> watch_by_capture(DeviceQueue& queue) {
  Stream stream = queue.own_stream();
  if (is_legacy(stream) || stream == cudaStreamPerThread) return nullptr;
  const DeviceScope scope(queue.gpu());
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
  ignore(cudaStreamIsCapturing(stream, &status));
  if (status != cudaStreamCaptureStatusNone) return nullptr;
  return std::make_unique<StreamTripwire>(queue.gpu(), stream);
}

}  // namespace refrain::detail::cuda
