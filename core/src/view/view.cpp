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
  in_range("View", {}, "an extent", least_extent, 0);
  fail("View", {}, "the pointer of an unmanaged View is null");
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
  fail("View", owner.label(), "the index (", joined(rank, point, ", "),
       ") is out of bounds, as it holds ", joined(rank, extents, " x "), " elements");
}

void fail_subview(const Owner& owner, int dimension, Index extent, Slice slice, bool single) {
  in_range("subview", owner.label(), "a Slice's step", slice.step, 1);
  fail(
      "subview", owner.label(), "dimension ", dimension, " has the extent ", extent,
      ", so it has no ",
      single ? words("index ", slice.begin) : words("range from ", slice.begin, " to ", slice.end));
}

}  // namespace refrain::detail
