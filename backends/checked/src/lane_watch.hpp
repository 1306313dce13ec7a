#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <refrain/checked/checked_memory.hpp>

namespace refrain::detail::checked {

/// Finds two lanes of a team that change the same byte between one meeting and the next.
class LaneWatch {
 public:
  /// `name` is for the error. Each turn looks at every byte, so the watch ends after `turns`.
  LaneWatch(std::span<const std::byte> memory, ValueBits bits, std::string name, Index turns);

  void start_phase();
  /// Throws if the lane that has just run was the second to change something.
  void end_turn();

 private:
  std::span<const std::byte> memory_;
  ValueBits bits_;
  std::string name_;
  Index turns_left_;
  std::vector<std::byte> at_meeting_, before_turn_;
};

}  // namespace refrain::detail::checked
