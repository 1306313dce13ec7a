#include "open_piece.hpp"

#include <algorithm>

namespace refrain::detail::cuda {

bool OpenPiece::take(const Operation& operation, bool trusted) {
  capture_.trust_natives(trusted);
  try {
    operation.enqueue();
  } catch (...) {
    if (capture_.spoilt()) return false;
    adopt_nodes();
    throw;
  }
  return !capture_.spoilt() && adopt_nodes();
}

bool OpenPiece::adopt_nodes() {
  Nodes& all = latest_;
  list_nodes(capture_.graph(), nodes_.size() + 1, all);
  if (!std::equal(nodes_.begin(), nodes_.end(), all.begin()))  // CUDA promises no order
    std::ranges::partition(all, [&](auto node) { return std::ranges::count(nodes_, node) > 0; });
  if (copies_pageable_memory(std::span(all).subspan(nodes_.size()))) return false;
  grew_ = all.size() > nodes_.size();
  nodes_.swap(all);
  return true;
}

std::optional<Capture::Result> OpenPiece::finish() {
  if (capture_.spoilt()) return std::nullopt;
  return capture_.finish();
}

Graph OpenPiece::salvage() const {
  if (nodes_.empty()) return nullptr;
  Graph saved = copy_of(queue_.gpu(), capture_.graph(), nodes_);
  if (!saved)
    fail("StaticGraph", {},
         "a native function or another thread has spoilt its capture, and the work before that is "
         "lost, as it allocates; give cuBLAS a workspace, and put what waits in a host_task");
  return saved;
}

}  // namespace refrain::detail::cuda
