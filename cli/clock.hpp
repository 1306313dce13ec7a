#pragma once

#include <chrono>

namespace refrain::cli {

using Clock = std::chrono::steady_clock;

inline double seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace refrain::cli
