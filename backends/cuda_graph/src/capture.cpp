#include <memory>

#include <refrain/cuda/check.hpp>
#include <refrain/cuda/host_driver.hpp>
#include <refrain/cuda_graph/capture.hpp>

namespace refrain::detail::cuda {
namespace {

struct Destroy {
  void operator()(cudaGraph_t graph) const noexcept { ignore(cudaGraphDestroy(graph)); }
  /// A launch that is under way finishes first.
  void operator()(cudaGraphExec_t graph) const noexcept { ignore(cudaGraphExecDestroy(graph)); }
};

/// Adds the work that `enqueue` gives to the queue to `graph`.
void capture_into(DeviceQueue& queue, cudaGraph_t graph, FunctionRef<void()> enqueue) {
  queue.divert();
  cudaStream_t stream = queue.stream();
  cudaGraph_t ended = nullptr;
  try {
    // A thread-local capture leaves other threads free to allocate and wait.
    check(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeThreadLocal),
          "starting to capture a graph");
    enqueue();
  } catch (...) {
    ignore(cudaStreamEndCapture(stream, &ended));
    queue.restore();
    throw;
  }
  queue.restore();
  check(cudaStreamEndCapture(stream, &ended), "capturing a graph");
}

/// The graph that a stream is capturing, and the nodes that its next one will follow.
struct Frontier {
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* nodes = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
};

// CUDA 13 gave the plain names to the forms of these calls that take edge data.
#if CUDART_VERSION >= 13000
constexpr auto get_capture_info = cudaStreamGetCaptureInfo;
constexpr auto add_node = cudaGraphAddNode;
constexpr auto update_dependencies = cudaStreamUpdateCaptureDependencies;
#else
constexpr auto get_capture_info = cudaStreamGetCaptureInfo_v3;
constexpr auto add_node = cudaGraphAddNode_v2;
constexpr auto update_dependencies = cudaStreamUpdateCaptureDependencies_v2;
#endif

Frontier frontier_of(cudaStream_t stream) {
  Frontier frontier;
  cudaStreamCaptureStatus status{};
  check(get_capture_info(stream, &status, nullptr, &frontier.graph, &frontier.nodes,
                         &frontier.edges, &frontier.count),
        "finding the graph being captured");
  return frontier;
}

/// Appends a WHILE or IF node to the capture, and captures `body` inside it.
void add_conditional(DeviceQueue& queue, cudaGraphConditionalNodeType type,
                     cudaGraphConditionalHandle handle, FunctionRef<void()> body) {
  const Frontier frontier = frontier_of(queue.stream());
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = handle;
  parameters.conditional.type = type;
  parameters.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  check(
      add_node(&node, frontier.graph, frontier.nodes, frontier.edges, frontier.count, &parameters),
      "adding a conditional node");
  check(update_dependencies(queue.stream(), &node, nullptr, 1, cudaStreamSetCaptureDependencies),
        "continuing after a conditional node");
  capture_into(queue, parameters.conditional.phGraph_out[0], body);
}

}  // namespace

std::function<void()> capture(DeviceQueue& queue, std::string_view label,
                              FunctionRef<void()> enqueue) {
  cudaGraph_t created = nullptr;
  check(cudaGraphCreate(&created, 0), "creating the graph", label);
  const std::unique_ptr<CUgraph_st, Destroy> graph(created);
  capture_into(queue, graph.get(), enqueue);

  cudaGraphExec_t instantiated = nullptr;
  check(cudaGraphInstantiate(&instantiated, graph.get(), 0), "instantiating the graph", label);
  return [&queue, executable = std::shared_ptr<CUgraphExec_st>(instantiated, Destroy{}),
          name = std::string(label)] {
    check(cudaGraphLaunch(executable.get(), queue.stream()), "launching the graph", name);
  };
}

NodeDriver::Signal NodeDriver::open() const {
  if (!capturing(*queue_)) return {};
  cudaGraphConditionalHandle handle = 0;
  check(cudaGraphConditionalHandleCreate(&handle, frontier_of(queue_->stream()).graph, 0, 0),
        "creating a condition");
  return {handle, true, true};
}

void NodeDriver::repeat(Signal signal, bool guarded, FunctionRef<void()> body) const {
  if (capturing(*queue_))
    add_conditional(*queue_, cudaGraphCondTypeWhile, signal.handle, body);
  else
    HostDriver(*queue_).repeat({}, guarded, body);
}

void NodeDriver::branch(Signal signal, FunctionRef<void()> body) const {
  if (capturing(*queue_))
    add_conditional(*queue_, cudaGraphCondTypeIf, signal.handle, body);
  else
    HostDriver(*queue_).branch({}, body);
}

// A graph with a conditional node cannot be a node of another, so its work is captured again.
void NodeDriver::include(const Recorded& recorded) const {
  if (capturing(*queue_))
    recorded.replay();
  else
    recorded.launch();
}

}  // namespace refrain::detail::cuda
