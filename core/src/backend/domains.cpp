#include <algorithm>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {
namespace {

constexpr int largest_team = 1024;
/// Leaves a backend room to multiply by the lanes, and to step past the end.
constexpr Index most_teams = Index{1} << 52;
constexpr Index most_scratch_bytes = Index{1} << 30;

}  // namespace

Extent domain_of(std::string_view operation, std::string_view label, Index count) {
  return {in_range(operation, label, "the extent", count, 0)};
}

Span domain_of(std::string_view operation, std::string_view label, Range range) {
  return {range.begin, count_points(operation, label, 1, &range.begin, &range.end)};
}

Index count_points(std::string_view operation, std::string_view label, int rank, const Index* begin,
                   const Index* end) {
  Index count = 1;
  bool fits = true;
  for (int k = 0; k < rank; ++k) {
    if (end[k] < begin[k])
      fail(operation, label, "the range", (rank > 1 ? " of dimension " + std::to_string(k) : ""),
           " ends at ", end[k], ", before its beginning at ", begin[k]);
    Index length = 0;
    fits = fits && !__builtin_sub_overflow(end[k], begin[k], &length) &&
           !__builtin_mul_overflow(count, length, &count);
  }
  if (!fits) fail(operation, label, "the number of its indices does not fit in 63 bits");
  return count;
}

Teams domain_of(std::string_view operation, std::string_view label, Teams teams) {
  if (domain_of(operation, label, teams.count).count > most_teams)
    fail(operation, label, "there can be at most 2^52 teams, not ", teams.count);
  if (teams.threads < 1)
    fail(operation, label, "a team needs at least 1 thread, not ", teams.threads);
  in_range(operation, label, "the vector length", teams.vector_length, 1);
  if (teams.scratch_bytes < 0 || teams.scratch_bytes > most_scratch_bytes)
    fail(operation, label, "a team's scratch must be between 0 and 2^30 bytes, not ",
         teams.scratch_bytes);
  teams.vector_length = 1 << lanes_log2(teams.vector_length);
  teams.threads = std::min(teams.threads, largest_team / teams.vector_length);
  teams.scratch_bytes = (teams.scratch_bytes + scratch_alignment - 1) & -scratch_alignment;
  return teams;
}

RowTeams domain_of(std::string_view operation, std::string_view label, RowTeams teams) {
  return {teams.count,
          std::min(domain_of(operation, label, Teams(teams.count, teams.lanes)).threads, 32)};
}

}  // namespace refrain::detail
