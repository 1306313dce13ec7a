#include "throttle.hpp"

#include <algorithm>

namespace refrain::detail::openmp {

using namespace std::chrono_literals;

void Throttle::note_loss(Clock::time_point now, Clock::duration loss, int threads) {
  constexpr auto tolerated = 6ms;  // about two of Linux's time slices
  constexpr int repayment = 8;     // so a ninth of the time may be lost for good
  constexpr Clock::duration shortest_pause = 25ms, longest_pause = 1s;

  const Clock::duration undisturbed = std::max<Clock::duration>(now - loss - last_loss_, 0s);
  debt_ = std::max<Clock::duration>(debt_ - undisturbed / repayment, 0s) + loss;
  last_loss_ = now;
  if (debt_ <= tolerated) return;

  // A trial that fails costs a few time slices, so each makes the wait for the next longer.
  const bool again = now - last_cut_ < 2 * pause_ + 4 * shortest_pause;
  pause_ = again ? std::clamp(2 * pause_, shortest_pause, longest_pause) : shortest_pause;
  limit_ = std::min(limit_, (threads + 1) / 2);
  debt_ = {};
  last_cut_ = now;
  expiry_ = now + pause_;
}

void Throttle::relax(Clock::time_point now, int cores) {
  constexpr auto trial = 25ms;
  if (limit_ != unlimited && now >= expiry_) {
    limit_ = 2 * limit_ < cores ? 2 * limit_ : unlimited;
    expiry_ = now + trial;
  }
}

}  // namespace refrain::detail::openmp
