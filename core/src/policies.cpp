#include <algorithm>

#include <refrain/core/error.hpp>
#include <refrain/core/policies.hpp>

namespace refrain::detail {

Extent checked(std::string_view operation, std::string_view label, Index count) {
  if (count < 0)
    fail(operation, label, "the extent must be at least 0, not " + std::to_string(count));
  return {count};
}

Teams checked(std::string_view operation, std::string_view label, Teams teams) {
  constexpr int largest_team = 1024;  // no backend grants more, and it keeps `width` in range
  if (teams.lanes < 1)
    fail(operation, label, "a team needs at least 1 lane, not " + std::to_string(teams.lanes));
  return {checked(operation, label, teams.count).count, std::min(teams.lanes, largest_team)};
}

}  // namespace refrain::detail
