#pragma once

// Owned CUDA graphs, and queries about their nodes. The bodies of conditional nodes are not
// searched.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <refrain/cuda/device_scope.hpp>
#include <refrain/cuda/gpu.hpp>

namespace refrain::detail::cuda {

struct DestroyGraph {
  const Gpu* gpu = nullptr;
  void operator()(cudaGraph_t graph) const noexcept {
    gpu->dispose([graph] { ignore(cudaGraphDestroy(graph)); });
  }
};
/// The Gpu must outlive it.
using Graph = std::unique_ptr<CUgraph_st, DestroyGraph>;
using Nodes = std::vector<cudaGraphNode_t>;

inline cudaGraphNodeType type_of(cudaGraphNode_t node) {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  ignore(cudaGraphNodeGetType(node, &type));
  return type;
}

inline bool pageable(const void* memory) {
  cudaPointerAttributes attributes{};
  ignore(cudaPointerGetAttributes(&attributes, memory));
  return memory != nullptr && attributes.type == cudaMemoryTypeUnregistered;
}

inline Graph make_graph(const Gpu& gpu, std::string_view label) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating the graph", label);
  return {graph, {&gpu}};
}

inline std::size_t count_nodes(cudaGraph_t graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "listing a graph's nodes");
  return count;
}

/// Lists them with one call to CUDA if there are no more than is `likely`.
inline void list_nodes(cudaGraph_t graph, std::size_t likely, Nodes& nodes) {
  for (std::size_t room = likely + 1;; room = count_nodes(graph) + 1) {
    std::size_t count = room;
    nodes.resize(room);
    check(cudaGraphGetNodes(graph, nodes.data(), &count), "listing a graph's nodes");
    if (count < room) return nodes.resize(count);
  }
}

inline Nodes nodes_of(cudaGraph_t graph) {
  Nodes nodes;
  list_nodes(graph, count_nodes(graph), nodes);
  return nodes;
}

/// A copy with only these of its nodes, or null if it holds what cannot be copied.
inline Graph copy_of(const Gpu& gpu, cudaGraph_t graph, std::span<const cudaGraphNode_t> kept) {
  cudaGraph_t made = nullptr;
  if (!succeeds(cudaGraphClone(&made, graph))) return nullptr;
  Graph copy(made, {&gpu});
  for (cudaGraphNode_t node : nodes_of(graph)) {
    if (std::ranges::find(kept, node) != kept.end()) continue;
    check(cudaGraphNodeFindInClone(&node, node, made), "copying a graph");
    check(cudaGraphDestroyNode(node), "copying a graph");
  }
  return copy;
}

/// Whether one copies to or from host memory that is not pinned. A stream does that during the
/// call, but a graph only when it runs.
inline bool copies_pageable_memory(std::span<const cudaGraphNode_t> nodes) {
  return std::ranges::any_of(nodes, [](cudaGraphNode_t node) {
    if (type_of(node) != cudaGraphNodeTypeMemcpy) return false;
    cudaMemcpy3DParms copy{};
    check(cudaGraphMemcpyNodeGetParams(node, &copy), "reading a graph's copy");
    return pageable(copy.srcPtr.ptr) || pageable(copy.dstPtr.ptr);
  });
}

/// Whether one is a node that the body of a WHILE or IF node cannot hold, nor a child graph.
inline bool unfit_for_node_body(std::span<const cudaGraphNode_t> nodes) {
  const auto unfit = [](cudaGraphNodeType type) {
    return type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree ||
           type == cudaGraphNodeTypeHost || type == cudaGraphNodeTypeEventRecord ||
           type == cudaGraphNodeTypeWaitEvent;
  };
  return std::ranges::any_of(nodes, unfit, type_of) || copies_pageable_memory(nodes);
}

}  // namespace refrain::detail::cuda
