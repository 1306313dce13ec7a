#pragma once

// What native work has left in a graph, not counting the bodies of its nodes.

#include <cuda_runtime_api.h>

namespace refrain::detail::cuda {

/// Whether it has a node that the body of a WHILE or IF node cannot hold.
bool unfit_for_node_body(cudaGraph_t graph);

/// Whether it copies to or from host memory that is not pinned. A stream does that during the call,
/// but a graph only when it runs.
bool copies_pageable_memory(cudaGraph_t graph);

}  // namespace refrain::detail::cuda
