#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <refrain/core/backend/detail/strided_copy.hpp>
#include <refrain/core/base/layout.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain::detail {

/// A type-erased description of the memory that a View covers.
struct Footprint {
  std::string_view label;
  const void* data;
  Index element_bytes;
  /// Whether host code may touch it.
  bool on_host;
  int rank;
  Index size;
  /// In elements, with an extent of 1 beyond the rank.
  Point<max_rank> extents, strides;

  /// The extents, as "3 x 5".
  std::string shape() const;
  /// The same extents without gaps, the dimensions keeping their order in memory.
  Footprint packed() const;
  /// Whether the elements are contiguous.
  bool dense() const;
};

template <class Data, class Memory, class Layout, class Tracker>
Footprint footprint_of(const BasicView<Data, Memory, Layout, Tracker>& view) {
  Footprint footprint{view.label(),
                      ViewAccess::address(view),
                      sizeof(*view.data()),
                      Memory::host_accessible,
                      view.rank,
                      view.size(),
                      {},
                      {}};
  for (int k = 0; k < max_rank; ++k) {
    footprint.extents[k] = view.extent(k);
    footprint.strides[k] = view.stride(k);
  }
  return footprint;
}

/// Whether the two have any byte in common. Two columns of a matrix have none, though they
/// interleave.
bool overlap(const Footprint& a, const Footprint& b);
/// Whether any two of them overlap.
bool any_overlap(std::initializer_list<Footprint> footprints);

/// The copy between two footprints of the same extents.
StridedCopy plan_copy(const Footprint& to, const Footprint& from);

/// Throws unless two vectors each suit a matrix of `rows` and lie apart.
void check_vectors(std::string_view operation, Index rows, const Footprint& in,
                   const Footprint& out);

}  // namespace refrain::detail
