#pragma once

#include <numeric>

#include <refrain/checked/job.hpp>

namespace refrain::detail::checked {

/// The numbers below `count` in strides of about its golden section, or the same order reversed.
class Shuffle {
 public:
  Shuffle(Index count, bool reversed) : count_(count) {
    if (count == 0) return;
    step_ = static_cast<Index>(0.618 * static_cast<double>(count));
    while (std::gcd(step_, count) != 1) ++step_;
    next_ = count / 2;
    if (reversed) {
      step_ = count - step_;
      next_ = (next_ + step_) % count;
    }
  }

  Stretch take(Index length) {
    __extension__ using Wide = __int128;
    const Index first = next_;
    next_ = static_cast<Index>((first + Wide{step_} * length) % count_);
    return {first, length, step_, count_};
  }

 private:
  Index count_, step_ = 0, next_ = 0;
};

}  // namespace refrain::detail::checked
