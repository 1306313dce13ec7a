#pragma once

#include <cmath>
#include <fstream>
#include <string>

namespace refrain::perf {

/// A line of /proc/self/status, such as "VmRSS:".
inline double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; word != key && status >> word;) {
  }
  double kilobytes = NAN;
  status >> kilobytes;
  return 1024 * kilobytes;
}

}  // namespace refrain::perf
