#include <refrain/core/base/error.hpp>
#include <refrain/core/view/resize.hpp>
#include <refrain/core/view/subview.hpp>

namespace refrain::detail {

void fail_unmanaged(Index least_extent) {
  in_range("View", {}, "an extent", least_extent, 0);
  fail("View", {}, "the pointer of an unmanaged View is null");
}

void fail_fixed_extent(int dimension, Index fixed, Index given) {
  fail("View", {}, "its type fixes the extent of dimension ", dimension, " at ", fixed, ", not ",
       given);
}

void check_new_extents(Queue* queue, std::string_view operation, std::string_view label,
                       std::size_t element_bytes, std::span<const Index> extents) {
  bytes_for(label, element_bytes, extents);
  if (queue == nullptr) return;
  const Turn turn(*queue, operation, label,
                  "changes the View itself, which no launch could repeat; do it beforehand");
}

void fail_access(const Owner& owner) {
  fail("View", owner.label(),
       running_kernel == Kernel::checked
           ? "a kernel cannot index this memory, which is not its space's; deep_copy it to a View "
             "in the space"
           : "host code cannot index device memory; deep_copy it to create_mirror_view(view), or "
             "for a Scalar call get(). The host may also run a program's conditions and updates: "
             "have a reduce_step bring them the value through the State");
}

void fail_bounds(std::string_view label, int rank, const Index* point, const Index* extents) {
  fail("View", label, "the index (", join_numbers({point, point + rank}, ", "),
       ") is out of bounds, as it holds ", join_numbers({extents, extents + rank}, " x "),
       " elements");
}

void fail_subview(const Owner& owner, int dimension, Index extent, Slice slice, bool single) {
  in_range("subview", owner.label(), "a Slice's step", slice.step, 1);
  fail(
      "subview", owner.label(), "dimension ", dimension, " has the extent ", extent,
      ", so it has no ",
      single ? words("index ", slice.begin) : words("range from ", slice.begin, " to ", slice.end));
}

}  // namespace refrain::detail
