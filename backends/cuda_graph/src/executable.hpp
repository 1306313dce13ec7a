#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>

#include "capture.hpp"

namespace refrain::detail::cuda {

/// A graph that is ready to launch. Copies share it. The caller makes its GPU the current one.
class Executable {
 public:
  /// It keeps its queue alive, unless the queue keeps it.
  enum class Keeper : bool { caller, queue };

  Executable(DeviceQueue& queue, std::string_view label, cudaGraph_t graph,
             Keeper keeper = Keeper::caller) {
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, graph, 0), "instantiating the graph", label);
    // To destroy one that holds a loop waits for the loop to end.
    executable_ = {made,
                   [&queue, owner = keeper == Keeper::caller ? queue.shared_from_this()
                                                             : nullptr](cudaGraphExec_t doomed) {
                     queue.dispose_after_work([doomed] { ignore(cudaGraphExecDestroy(doomed)); });
                   }};
  }

  void launch(std::string_view label, Stream stream) const {
    check(cudaGraphLaunch(executable_.get(), stream), "launching the graph", label);
  }

  // These give later launches new arguments, and are false if CUDA finds the change too great.

  bool update(const Graph& graph) const {
    cudaGraphExecUpdateResultInfo details{};
    return succeeds(cudaGraphExecUpdate(executable_.get(), graph.get(), &details));
  }

  bool patch_kernel(cudaGraphNode_t node, const KernelLaunch& launch) const {
    cudaKernelNodeParams parameters{};
    parameters.func = const_cast<void*>(launch.kernel);
    parameters.gridDim = dim3(static_cast<unsigned>(launch.shape.blocks),
                              static_cast<unsigned>(launch.shape.layers));
    parameters.blockDim = dim3(static_cast<unsigned>(launch.shape.threads));
    parameters.sharedMemBytes = static_cast<unsigned>(launch.shape.shared_bytes);
    parameters.kernelParams = const_cast<void**>(launch.arguments);
    return succeeds(cudaGraphExecKernelNodeSetParams(executable_.get(), node, &parameters));
  }

  bool patch_copy(cudaGraphNode_t node, void* to, const void* from, std::size_t bytes) const {
    return succeeds(cudaGraphExecMemcpyNodeSetParams1D(executable_.get(), node, to, from, bytes,
                                                       cudaMemcpyDefault));
  }

 private:
  std::shared_ptr<CUgraphExec_st> executable_;
};

inline constexpr std::size_t most_graphs = 512;

/// Graphs by signature. When there are too many, the least recently used is evicted.
template <class Kept>
class LruCache {
 public:
  Kept* find(const Signature& signature) {
    const auto found = entries_.find(signature);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++uses_;
    return &found->second.kept;
  }

  /// Replaces any graph with this signature by what `build` gives.
  template <class Build>
  Kept* put(const Signature& signature, const Build& build) {
    entries_.erase(signature);
    if (entries_.size() == most_graphs)
      entries_.erase(std::ranges::min_element(
          entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    return &entries_.emplace(signature, Entry{build(), ++uses_}).first->second.kept;
  }

 private:
  struct Entry {
    Kept kept;
    std::uint64_t last_use;
  };
  std::map<Signature, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace refrain::detail::cuda
