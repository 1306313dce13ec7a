#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "capture.hpp"

namespace refrain::detail::cuda {

inline constexpr std::size_t most_graphs = 512;

/// Graphs by signature. When there are too many, the one that was unused for longest goes.
template <class Kept>
class Shelf {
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
