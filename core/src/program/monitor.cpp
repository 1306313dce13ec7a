#include <string>

#include <refrain/core/base/error.hpp>
#include <refrain/core/program/monitor.hpp>

namespace refrain::detail {

Index checked_interval(std::string_view algorithm, Index every) {
  if (every < 1)
    fail(algorithm, {}, "the monitor's every must be at least 1, not " + std::to_string(every));
  return every;
}

}  // namespace refrain::detail
