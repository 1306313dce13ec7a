#include <refrain/core/base/error.hpp>
#include <refrain/core/team.hpp>
#include <refrain/core/view/subview.hpp>

namespace refrain::detail {
namespace {

std::string joined(int rank, const Index* values, std::string_view separator) {
  std::string text;
  for (int k = 0; k < rank; ++k) text.append(k > 0 ? separator : "") += std::to_string(values[k]);
  return text;
}

}  // namespace

void fail_unmanaged(Index least_extent) {
  fail("View", {},
       least_extent < 0 ? "an extent must be at least 0, not " + std::to_string(least_extent)
                        : "the pointer to borrow is null");
}

void fail_stride(Index stride) {
  fail("View", {}, "a stride must be at least 0, not " + std::to_string(stride));
}

void fail_access(const Owner& owner) {
  fail("View", owner.label(),
       running_kernel == Kernel::checked
           ? "a kernel cannot index this memory, which is not its space's; deep_copy it to a View "
             "in the space"
           : "host code cannot index device memory; deep_copy it to create_mirror_view(view), or "
             "for a Scalar call get()");
}

void fail_bounds(const Owner& owner, int rank, const Index* point, const Index* extents) {
  fail("View", owner.label(),
       "the index (" + joined(rank, point, ", ") + ") is out of bounds, as it holds " +
           joined(rank, extents, " x ") + " elements");
}

void fail_subview(const Owner& owner, int dimension, Index extent, Slice slice, bool single) {
  const std::string begin = std::to_string(slice.begin);
  fail("subview", owner.label(),
       slice.step < 1 ? "a Slice's step must be at least 1, not " + std::to_string(slice.step)
                      : "dimension " + std::to_string(dimension) + " has the extent " +
                            std::to_string(extent) + ", so it has no " +
                            (single ? "index " + begin
                                    : "range from " + begin + " to " + std::to_string(slice.end)));
}

}  // namespace refrain::detail
