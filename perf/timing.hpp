#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace refrain::perf {

/// The median time of `work` in microseconds, over the calls that fill `seconds`, at least three,
/// after one to warm up. `prepare` comes before each, untimed.
template <class Prepare, class Work>
double median_microseconds(double seconds, const Prepare& prepare, const Work& work) {
  using Clock = std::chrono::steady_clock;
  const auto time_one = [&] {
    prepare();
    const Clock::time_point start = Clock::now();
    work();
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  time_one();
  std::vector<double> times;
  for (double spent = 0; times.size() < 3 || spent < seconds; spent += times.back())
    times.push_back(time_one());
  std::ranges::sort(times);
  return times[times.size() / 2] * 1e6;
}

}  // namespace refrain::perf
