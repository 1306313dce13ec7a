// Rounding, the order of atomics and `size()` all let a correct kernel end otherwise on teams of
// one. So a difference is only a reason to look for one of the mistakes below.

#include <algorithm>
#include <cmath>
#include <span>

#include "replay.hpp"
#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

/// Whether a `reduce` under Sum gave, on a team of one, just what one of many lanes contributed to
/// it, as a body does that keeps a maximum. Only the first to differ had the same inputs.
bool selects_under_sum(const TeamFacts& many, const TeamFacts& one, std::size_t lanes) {
  for (std::size_t k = 0; k < std::min(one.summands.size(), many.summands.size() / lanes); ++k) {
    const std::span shares = std::span(many.summands).subspan(k * lanes, lanes);
    double sum = 0, size = 0;
    for (const double share : shares) sum += share, size += std::abs(share);
    const double alone = one.summands[k];
    if (std::abs(sum - alone) > size / 100)
      return alone != 0 && std::ranges::count(shares, alone) > 0;
  }
  return false;
}

struct Departure {
  std::string what;
  /// Whether it is in numbers, and not in structs that may have parts that were never set.
  bool in_numbers;
  bool in_total;
};

/// What the last run left far from the first's.
std::optional<Departure> departure(const Runs& runs) {
  std::optional<Departure> found;
  const auto look = [&](const ElementType& type, Bytes first, Bytes last, const Block* block) {
    if ((!found || !found->in_numbers) && differ_beyond_rounding(type, first, last))
      found = {block != nullptr ? "what it leaves in " + block->name() : "its total",
               type.kind != ElementType::Kind::other, block == nullptr};
  };
  for (const Snapshot& snapshot : runs.snapshots())
    look(snapshot.block().element, snapshot.result(), snapshot.block().bytes(), &snapshot.block());
  if (!runs.total().empty())
    look(runs.job().outline.total_type, runs.total(), runs.job().total(), nullptr);
  return found;
}

bool same_calls(const AtomicLog& a, const AtomicLog& b) {
  return a.count() == b.count() &&
         std::ranges::equal(a.calls(), b.calls(), [](const auto& one, const auto& other) {
           return one.place == other.place && one.by.unit == other.by.unit &&
                  one.by.level == other.by.level;
         });
}

/// Whether it matters which lane runs each `single`, as it does if that sets a local variable.
bool depends_on_leader(Runs& runs) {
  const Findings& first = runs.first();
  const Findings* led = runs.attempt({.schedule = {.last_leads = true}});
  if (led == nullptr) return false;
  if (!same_calls(first.atomics, led->atomics)) return false;
  const bool totals_compare = !first.teams.rounded_total && !led->teams.rounded_total;
  return led->teams.contributions_digest != first.teams.contributions_digest ||
         (totals_compare ? runs.difference() : runs.difference_in_views());
}

/// Whether a correct kernel's Views could end otherwise on teams of one.
bool may_depart(const Findings& first) {
  return first.teams.asked || first.teams.rounded || !first.atomics.empty();
}

/// Whether a whole run on teams of one could show any of the mistakes.
bool is_worth_a_run(Runs& runs, int lanes) {
  const Job::Outline& outline = runs.job().outline;
  const Findings& first = runs.first();
  const auto may_repeat = [&](const AtomicLog::Call& call) {
    return call.may_repeat(outline.vector_length);
  };
  if (!may_depart(first) || first.teams.has_single ||
      std::ranges::any_of(first.atomics.calls(), may_repeat))
    return true;
  if (first.teams.asked || first.teams.summands.empty()) return false;
  const Index teams = std::min(outline.units, std::ssize(first.teams.summands) / lanes);
  const Findings* few = runs.attempt({.units = teams, .alone = true});
  return few != nullptr && selects_under_sum(first.teams, few->teams, lanes);
}

}  // namespace

void check_team_of_one(Runs& runs) {
  const Job::Outline& outline = runs.job().outline;
  const int lanes = granted_lanes(outline.lanes);
  if (lanes == 1 || !is_worth_a_run(runs, lanes)) return;
  const Findings* alone = runs.attempt({.alone = true});
  if (alone == nullptr) return;
  const Findings& first = runs.first();
  if (const auto error =
          repeated_atomic(first.atomics, alone->atomics, lanes, outline.vector_length))
    throw Error(*error);

  const std::optional<Departure> found = departure(runs);
  if (!found) return;
  const TeamFacts& facts = first.teams;
  const std::string differs = found->what + " is not what a team of one gives, as ";
  if (!facts.asked && selects_under_sum(facts, alone->teams, lanes))
    throw Mismatch(differs + "the body of a team.reduce does not add, though its reducer is Sum");

  const std::string local =
      "a local variable is changed in a team.single or in a team's loop, and used outside, where "
      "each lane has its own; use team.single(body, value) or team.reduce";
  if (facts.has_single && depends_on_leader(runs)) throw Mismatch(differs + local);
  if (!may_depart(first) && found->in_numbers && !(found->in_total && facts.rounded_total))
    throw Mismatch(differs + local + "; or else the body of a reduction is not its reducer's");
}

}  // namespace refrain::detail::checked
