#pragma once

// Graphs, and what native work has left in one, not counting the bodies of its nodes.

#include <cuda_runtime_api.h>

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

Graph make_graph(const Gpu& gpu, std::string_view label);
/// A copy with only these of its nodes, or null if it holds what cannot be copied.
Graph copy_of(const Gpu& gpu, cudaGraph_t graph, std::span<const cudaGraphNode_t> kept);

std::size_t count_nodes(cudaGraph_t graph);
Nodes nodes_of(cudaGraph_t graph);
/// The same into `nodes`, with one call to CUDA if there are no more than is `likely`.
void list_nodes(cudaGraph_t graph, std::size_t likely, Nodes& nodes);

/// Whether one is a node that the body of a WHILE or IF node cannot hold, nor a child graph.
bool unfit_for_node_body(std::span<const cudaGraphNode_t> nodes);

/// Whether one copies to or from host memory that is not pinned. A stream does that during the
/// call, but a graph only when it runs.
bool copies_pageable_memory(std::span<const cudaGraphNode_t> nodes);

}  // namespace refrain::detail::cuda
