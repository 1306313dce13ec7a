#include "compaction.hpp"

#include <iostream>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const auto primes = example::primes_below(space, 1'000'000);
  const auto last = rf::subview(primes, primes.size() - 1);
  const auto host = rf::create_mirror_view(last);
  rf::deep_copy(space, host, last);
  std::cout << primes.size() << " primes below a million, the last " << host() << '\n';
}
