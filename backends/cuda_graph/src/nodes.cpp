#include "nodes.hpp"

#include <algorithm>

namespace refrain::detail::cuda {
namespace {

cudaGraphNodeType type_of(cudaGraphNode_t node) {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  ignore(cudaGraphNodeGetType(node, &type));
  return type;
}

bool pageable(const void* memory) {
  cudaPointerAttributes attributes{};
  ignore(cudaPointerGetAttributes(&attributes, memory));
  return memory != nullptr && attributes.type == cudaMemoryTypeUnregistered;
}

}  // namespace

Graph make_graph(const Gpu& gpu, std::string_view label) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating the graph", label);
  return {graph, {&gpu}};
}

Graph copy_of(const Gpu& gpu, cudaGraph_t graph, std::span<const cudaGraphNode_t> kept) {
  cudaGraph_t made = nullptr;
  if (const cudaError_t status = cudaGraphClone(&made, graph); status != cudaSuccess) {
    ignore(status);
    return nullptr;
  }
  Graph copy(made, {&gpu});
  for (cudaGraphNode_t node : nodes_of(graph)) {
    if (std::ranges::find(kept, node) != kept.end()) continue;
    check(cudaGraphNodeFindInClone(&node, node, made), "copying a graph");
    check(cudaGraphDestroyNode(node), "copying a graph");
  }
  return copy;
}

std::size_t count_nodes(cudaGraph_t graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "listing a graph's nodes");
  return count;
}

void list_nodes(cudaGraph_t graph, std::size_t likely, Nodes& nodes) {
  for (std::size_t room = likely + 1;; room = count_nodes(graph) + 1) {
    std::size_t count = room;
    nodes.resize(room);
    check(cudaGraphGetNodes(graph, nodes.data(), &count), "listing a graph's nodes");
    if (count < room) return nodes.resize(count);
  }
}

Nodes nodes_of(cudaGraph_t graph) {
  Nodes nodes;
  list_nodes(graph, count_nodes(graph), nodes);
  return nodes;
}

bool unfit_for_node_body(std::span<const cudaGraphNode_t> nodes) {
  const auto unfit = [](cudaGraphNodeType type) {
    return type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree ||
           type == cudaGraphNodeTypeHost || type == cudaGraphNodeTypeEventRecord ||
           type == cudaGraphNodeTypeWaitEvent;
  };
  return std::ranges::any_of(nodes, unfit, type_of) || copies_pageable_memory(nodes);
}

bool copies_pageable_memory(std::span<const cudaGraphNode_t> nodes) {
  return std::ranges::any_of(nodes, [](cudaGraphNode_t node) {
    if (type_of(node) != cudaGraphNodeTypeMemcpy) return false;
    cudaMemcpy3DParms copy{};
    check(cudaGraphMemcpyNodeGetParams(node, &copy), "reading a graph's copy");
    return pageable(copy.srcPtr.ptr) || pageable(copy.dstPtr.ptr);
  });
}

}  // namespace refrain::detail::cuda
