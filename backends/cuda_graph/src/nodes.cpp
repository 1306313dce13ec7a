#include "nodes.hpp"

#include <algorithm>
#include <vector>

#include <refrain/cuda/check.hpp>

namespace refrain::detail::cuda {
namespace {

template <class Predicate>
bool any_node(cudaGraph_t graph, const Predicate& predicate) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "listing a graph's nodes");
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) check(cudaGraphGetNodes(graph, nodes.data(), &count), "listing a graph's nodes");
  return std::ranges::any_of(nodes, [&](cudaGraphNode_t node) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    ignore(cudaGraphNodeGetType(node, &type));
    return predicate(node, type);
  });
}

bool pageable(const void* memory) {
  cudaPointerAttributes attributes{};
  ignore(cudaPointerGetAttributes(&attributes, memory));
  return memory != nullptr && attributes.type == cudaMemoryTypeUnregistered;
}

}  // namespace

bool unfit_for_node_body(cudaGraph_t graph) {
  return any_node(graph,
                  [](cudaGraphNode_t, cudaGraphNodeType type) {
                    return type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree ||
                           type == cudaGraphNodeTypeHost || type == cudaGraphNodeTypeEventRecord ||
                           type == cudaGraphNodeTypeWaitEvent;
                  }) ||
         copies_pageable_memory(graph);
}

bool copies_pageable_memory(cudaGraph_t graph) {
  return any_node(graph, [](cudaGraphNode_t node, cudaGraphNodeType type) {
    if (type != cudaGraphNodeTypeMemcpy) return false;
    cudaMemcpy3DParms copy{};
    check(cudaGraphMemcpyNodeGetParams(node, &copy), "reading a graph's copy");
    return pageable(copy.srcPtr.ptr) || pageable(copy.dstPtr.ptr);
  });
}

}  // namespace refrain::detail::cuda
