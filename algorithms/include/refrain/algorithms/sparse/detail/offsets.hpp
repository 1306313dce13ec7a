#pragma once

#include <refrain/core/patterns/scan.hpp>

namespace refrain::detail::sparse {

template <class Counts>
struct AddCount {
  Counts counts;
  REFRAIN_FUNCTION void operator()(Index i, Index& sum) const {
    sum += i + 1 < counts.size() ? counts(i) : 0;
  }
};
template <class Counts>
struct StoreOffset {
  Counts offsets;
  REFRAIN_FUNCTION void operator()(Index i, Index before) const {
    offsets(i) = static_cast<typename Counts::value_type>(before);
  }
};

/// An exclusive scan in place, whose last element becomes the total. It waits, and returns the
/// total.
template <class Space, class Counts>
Index counts_to_offsets(const Space& space, const Counts& counts) {
  Index total = 0;
  parallel_scan(space, "offsets", counts.size(),
                exclusive(AddCount<Counts>{counts}, StoreOffset<Counts>{counts}), total);
  return total;
}

/// Copies an element to a View of another type.
template <class From, class To>
struct Convert {
  From from;
  To to;

  template <class... Indices>
  REFRAIN_FUNCTION void operator()(Indices... at) const {
    to(at...) = static_cast<typename To::value_type>(from(at...));
  }
};

template <class To, class Space, class From, class Memory>
View<To*, Memory> converted(const Space& space, std::string_view label,
                            const View<From*, Memory>& from) {
  const View<To*, Memory> to(space, without_zeroing, label, from.size());
  parallel_for(space, label, from.size(),
               Convert<View<const From*, Memory>, View<To*, Memory>>{from, to});
  return to;
}

}  // namespace refrain::detail::sparse
