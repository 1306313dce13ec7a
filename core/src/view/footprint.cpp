#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include <refrain/core/base/error.hpp>
#include <refrain/core/view/detail/footprint.hpp>

namespace refrain::detail {
namespace {

Index address_of(const Footprint& footprint) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(footprint.data));
}

/// The dimensions, from the least stride to the greatest.
std::array<int, max_rank> by_stride(const Footprint& footprint) {
  std::array<int, max_rank> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int d) { return std::pair(footprint.strides[d], d); });
  return order;
}

/// The bytes from the first element to the end of the last.
Index span_bytes(const Footprint& footprint) {
  Index last = 0;
  for (int d = 0; d < footprint.rank; ++d)
    last += (footprint.extents[d] - 1) * footprint.strides[d];
  return (last + 1) * footprint.element_bytes;
}

/// A stride in bytes, which may be taken up to `most` times.
struct Term {
  Index stride, most;
};

/// Whether the terms, of falling stride, can add up to `sum`.
bool can_make(std::span<const Term> terms, Index sum) {
  if (terms.empty()) return sum == 0;
  const auto [stride, most] = terms.front();
  Index rest = 0;
  for (const Term& term : terms.subspan(1)) rest += term.stride * term.most;
  for (Index k = std::min(most, sum / stride); k >= 0 && sum - k * stride <= rest; --k)
    if (can_make(terms.subspan(1), sum - k * stride)) return true;
  return false;
}

}  // namespace

std::string Footprint::shape() const {
  return rank == 0 ? std::to_string(size) : join_numbers({extents.at, extents.at + rank}, " x ");
}

Footprint Footprint::packed() const {
  Footprint result = *this;
  Index stride = 1;
  for (const int d : by_stride(*this)) {
    result.strides[d] = stride;
    stride *= extents[d];
  }
  return result;
}

bool Footprint::dense() const { return plan_copy(*this, packed()).contiguous(); }

// Counting a's bytes up from its first and b's down from its last, they meet if the two counts add
// up to the distance between those.
bool overlap(const Footprint& a, const Footprint& b) {
  const Index distance = address_of(b) + span_bytes(b) - 1 - address_of(a);
  if (a.size == 0 || b.size == 0 || distance < 0 || distance > span_bytes(a) + span_bytes(b) - 2)
    return false;
  std::map<Index, Index, std::greater<>> most{{1, a.element_bytes + b.element_bytes - 2}};
  for (const Footprint* side : {&a, &b})
    for (int d = 0; d < side->rank; ++d)
      if (side->strides[d] > 0)
        most[side->strides[d] * side->element_bytes] += side->extents[d] - 1;
  std::vector<Term> terms;
  terms.reserve(most.size());
  for (const auto& [stride, count] : most) terms.push_back({stride, count});
  return can_make(terms, distance);
}

bool any_overlap(std::initializer_list<Footprint> footprints) {
  for (const Footprint* a = footprints.begin(); a != footprints.end(); ++a)
    for (const Footprint* b = footprints.begin(); b != a; ++b)
      if (overlap(*a, *b)) return true;
  return false;
}

StridedCopy plan_copy(const Footprint& to, const Footprint& from) {
  const Index alignment = address_of(to) | address_of(from) | to.element_bytes;
  const int word_bytes = alignment % 8 == 0 ? 8 : alignment % 4 == 0 ? 4 : 1;
  const Index words = to.element_bytes / word_bytes;
  StridedCopy copy{const_cast<void*>(to.data), from.data, word_bytes, to.size * words};
  copy.extents[0] = words;
  copy.to_strides[0] = copy.from_strides[0] = 1;
  for (const int d : by_stride(to)) {
    if (to.extents[d] == 1) continue;
    int last = copy.rank - 1;
    const Index to_stride = to.strides[d] * words, from_stride = from.strides[d] * words;
    if (to_stride == copy.to_strides[last] * copy.extents[last] &&
        from_stride == copy.from_strides[last] * copy.extents[last]) {
      copy.extents[last] *= to.extents[d];
      continue;
    }
    if (copy.extents[last] != 1) last = copy.rank++;
    copy.extents[last] = to.extents[d];
    copy.to_strides[last] = to_stride;
    copy.from_strides[last] = from_stride;
  }
  return copy;
}

void check_vectors(std::string_view operation, Index rows, const Footprint& in,
                   const Footprint& out) {
  for (const Footprint* vector : {&in, &out})
    if (vector->size != rows)
      fail(operation, {}, "the matrix has ", rows, " rows but ", in_quotes(vector->label),
           " holds ", vector->shape(), " elements");
  if (overlap(in, out))
    fail(operation, {}, "the vectors ", in_quotes(in.label), " and ", in_quotes(out.label),
         " share memory");
}

}  // namespace refrain::detail
