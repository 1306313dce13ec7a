#include <functional>
#include <string_view>

#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

constexpr std::byte zeros{0};

/// One run changes everything. If that matters, more find which change did.
RunOptions everything_changed(bool replayed) {
  return {.units_reversed = true,
          .schedule = {.lanes_ascending = true, .other_poison = true, .detects_races = true},
          .replayed = replayed,
          .fill_byte = zeros};
}

void expect_same(Runs& runs, const RunOptions& options, std::string_view cause) {
  if (runs.run(options).diverged) return;
  if (const std::optional<std::string> what = runs.difference())
    throw Mismatch(words(*what, " depends on ", cause));
}

/// Names a View, of those `wanted`, in which another fill byte changes what the kernel does.
void check_with_fill(Runs& runs, std::byte fill_byte,
                     const std::function<bool(const Snapshot&)>& wanted) {
  for (std::size_t k = 0; k < runs.snapshots().size(); ++k) {  // to which a run may add
    const Snapshot& snapshot = runs.snapshots()[k];
    if (wanted(snapshot) &&
        (runs.attempt({.fill_byte = fill_byte, .filled = &snapshot.block()}) == nullptr ||
         runs.difference()))
      throw Mismatch(reads_unwritten(snapshot.block()));
  }
}

void check_with_zeros(Runs& runs) { check_with_fill(runs, zeros, &Snapshot::has_unwritten); }

void check_with_other_scratch(Runs& runs) {
  if (runs.job().outline.scratch_bytes > 0)
    expect_same(
        runs, {.schedule = {.other_poison = true}},
        "scratch memory that no lane had written; is a team.barrier() missing? It is not zeroed");
}

void expect_no_race(const Snapshot* raced) {
  if (raced != nullptr)
    throw Mismatch("two of its indices change the same element of " + raced->block().name() +
                   ", which is a race; use a reduction or an atomic");
}

/// After a run with everything changed.
void judge(Runs& runs, const Findings& changed) {
  const Snapshot* const raced = changed.raced != nullptr ? changed.raced : runs.first().raced;
  if (const std::optional<std::string> what = runs.difference()) {
    const bool has_atomics = !runs.first().atomics.empty();
    check_with_zeros(runs);
    if (has_atomics) check_with_other_scratch(runs);
    if (runs.job().outline.lanes > 0)
      expect_same(runs, {.schedule = {.lanes_ascending = true}, .replayed = has_atomics},
                  "the order of a team's threads or lanes; is a team.barrier() missing?");
    check_with_other_scratch(runs);
    throw Mismatch(*what +
                   " depends on the order of its indices, or on a variable that was never set; "
                   "no index may read or write what another writes, except through atomics");
  }
  expect_no_race(raced);
}

/// With atomics that cannot be replayed, the results may legitimately depend on the order. They
/// still may not depend on uninitialised memory, or come from a race.
void check_without_atomic_replay(Runs& runs) {
  check_with_zeros(runs);
  check_with_other_scratch(runs);
  expect_no_race(runs.first().raced);
  expect_no_race(runs.run({.units_reversed = true,
                           .schedule = {.lanes_ascending = true, .detects_races = true}})
                     .raced);
}

}  // namespace

void check_other_orders(Runs& runs) {
  const AtomicLog& atomics = runs.first().atomics;
  if (atomics.empty()) {
    const Findings* changed = runs.attempt(everything_changed(false));
    if (changed == nullptr) check_with_zeros(runs);
    return judge(runs, changed != nullptr ? *changed : runs.run(everything_changed(false)));
  }
  const Findings* changed = atomics.is_whole() ? runs.attempt(everything_changed(true)) : nullptr;
  if (changed != nullptr && !changed->diverged)
    judge(runs, *changed);
  else
    check_without_atomic_replay(runs);
}

// Only a NaN shows in a product with 0, and only a fill byte of its own shows a View that is copied
// to another that was never written.
void check_with_nans(Runs& runs) {
  check_with_fill(runs, std::byte{0xFF}, [](const Snapshot& snapshot) {
    return snapshot.is_unwritten() &&
           (snapshot.block().element.kind != ElementType::Kind::integer ||
            snapshot.stays_unwritten());
  });
}

}  // namespace refrain::detail::checked
