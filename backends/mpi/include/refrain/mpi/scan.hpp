#pragma once

#include <string_view>

#include <refrain/core/view/scalar.hpp>
#include <refrain/mpi/ranks.hpp>

namespace refrain::detail::mpi {

/// A scan's body, for a scan that starts from `before` and that may be barred from writing.
template <class R, class Body, class Value = typename R::value_type>
struct ScanFrom {
  R reducer;
  Body body;
  Index first;
  Value before;
  bool writes;

  REFRAIN_DETAIL_EITHER_SIDE
  REFRAIN_FUNCTION void operator()(Index i, Value& partial, bool final) const {
    if (i == first) partial = reducer.join(partial, before);
    body(i, partial, final && writes);
  }
};

/// Each rank scans twice: for its total, and then from the total of the ranks before it. It gives
/// the total of all.
template <class Local, class D, class R, class Body, class Value = typename R::value_type>
Value scan_over_ranks(const Local& local, Ranks& ranks, std::string_view label, const D& domain,
                      const R& reducer, const Body& body) {
  using From = ScanFrom<R, Body>;
  auto* slot = static_cast<Value*>(local.queue().result_slot());
  Value own = reducer.identity();
  const auto own_total = [&] {
    local.launch_scan(label, domain, reducer, From{reducer, body, domain.first, own, false}, slot);
    return own = read_back(local.queue(), slot);
  };
  const Value before = ranks.reduce(reducer, own_total, ranks.rank());
  const auto scan = [&] {
    local.launch_scan(label, domain, reducer, From{reducer, body, domain.first, before, true},
                      static_cast<Value*>(nullptr));
    local.queue().wait();
    return own;
  };
  return ranks.reduce(reducer, scan, ranks.size());
}

}  // namespace refrain::detail::mpi
