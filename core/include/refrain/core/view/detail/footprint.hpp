#pragma once

#include <string>
#include <string_view>

#include <refrain/core/backend/detail/strided_copy.hpp>
#include <refrain/core/base/layout.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain::detail {

/// The memory that a View covers, without its types.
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
  /// Whether the elements fill one run of bytes.
  bool dense() const;
};

template <class Data, class Memory, class Layout>
Footprint footprint_of(const View<Data, Memory, Layout>& view) {
  return {view.label(),
          ViewAccess::address(view),
          sizeof(*view.data()),
          Memory::host_accessible,
          view.rank,
          view.size(),
          {{view.extent(0), view.extent(1), view.extent(2), view.extent(3)}},
          {{view.stride(0), view.stride(1), view.stride(2), view.stride(3)}}};
}

/// Whether the two have any byte in common. Two columns of a matrix have none, though they
/// interleave.
bool overlap(const Footprint& a, const Footprint& b);

/// The copy between two footprints of the same extents.
StridedCopy plan_copy(const Footprint& to, const Footprint& from);

/// Throws unless two vectors each suit a matrix of `rows` and lie apart.
void check_vectors(std::string_view operation, Index rows, const Footprint& in,
                   const Footprint& out);

}  // namespace refrain::detail
