#pragma once

// Stream compaction: a scan tells each value that is kept how many were kept before it.

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

template <class Space>
using Numbers = rf::View<int*, typename Space::Memory>;

/// The values other than 0, in their order.
template <rf::ExecutionSpace Space>
Numbers<Space> without_zeros(const Space& space, const Numbers<Space>& values) {
  const Numbers<Space> kept(space, "kept", values.size());
  rf::Index count = 0;
  rf::parallel_scan(
      space, "compact", values.size(),
      rf::exclusive(
          REFRAIN_LAMBDA(rf::Index i, rf::Index & sum) { sum += values(i) != 0 ? 1 : 0; },
          REFRAIN_LAMBDA(rf::Index i, rf::Index before) {
            if (values(i) != 0) kept(before) = values(i);
          }),
      count);
  return rf::subview(kept, rf::Range(0, count));
}

template <rf::ExecutionSpace Space>
Numbers<Space> primes_below(const Space& space, int limit) {
  const Numbers<Space> candidates(space, "candidates", limit);
  rf::parallel_for(
      space, "try divisors", limit, REFRAIN_LAMBDA(rf::Index i) {
        const auto n = static_cast<int>(i);
        int divisor = 2;
        while (divisor <= n / divisor && n % divisor != 0) ++divisor;
        if (n >= 2 && divisor > n / divisor) candidates(i) = n;
      });
  return without_zeros(space, candidates);
}

}  // namespace example
