#include <functional>
#include <string_view>

#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

constexpr std::byte zeros{0};

/// One run changes everything. If that matters, more find which change did.
Manner everything_changed(bool replayed) {
  return {.units_reversed = true,
          .crew = {.lanes_rising = true, .other_rubbish = true, .watchful = true},
          .replayed = replayed,
          .filling = zeros};
}

void expect_same(Runs& runs, const Manner& manner, std::string_view cause) {
  if (runs.run(manner).strayed) return;
  if (const std::optional<std::string> what = runs.difference())
    throw Mismatch(words(*what, " depends on ", cause));
}

/// Names a View, of those `wanted`, in which another filling changes what the kernel does.
void try_filling(Runs& runs, std::byte filling, const std::function<bool(const Witness&)>& wanted) {
  for (std::size_t k = 0; k < runs.witnesses().size(); ++k) {  // to which a run may add
    const Witness& witness = runs.witnesses()[k];
    if (wanted(witness) &&
        (runs.attempt({.filling = filling, .filled = &witness.block()}) == nullptr ||
         runs.difference()))
      throw Mismatch(reads_unwritten(witness.block()));
  }
}

void try_zeros(Runs& runs) { try_filling(runs, zeros, &Witness::has_unwritten); }

void try_other_scratch(Runs& runs) {
  if (runs.job().outline.scratch_bytes > 0)
    expect_same(
        runs, {.crew = {.other_rubbish = true}},
        "scratch memory that no lane had written; is a team.barrier() missing? It is not zeroed");
}

void expect_no_race(const Witness* raced) {
  if (raced != nullptr)
    throw Mismatch("two of its indices change the same element of " + raced->block().name() +
                   ", which is a race; use a reduction or an atomic");
}

/// After a run with everything changed.
void judge(Runs& runs, const Findings& changed) {
  const Witness* const raced = changed.raced != nullptr ? changed.raced : runs.first().raced;
  if (const std::optional<std::string> what = runs.difference()) {
    const bool has_atomics = !runs.first().atomics.empty();
    try_zeros(runs);
    if (has_atomics) try_other_scratch(runs);
    if (runs.job().outline.lanes > 0)
      expect_same(runs, {.crew = {.lanes_rising = true}, .replayed = has_atomics},
                  "the order of a team's threads or lanes; is a team.barrier() missing?");
    try_other_scratch(runs);
    throw Mismatch(*what +
                   " depends on the order of its indices, or on a variable that was never set; "
                   "no index may read or write what another writes, except through atomics");
  }
  expect_no_race(raced);
}

/// With atomics that cannot be replayed, the results may rightly depend on the order. They may not
/// on the rubbish, and a race is still one.
void try_without_replay(Runs& runs) {
  try_zeros(runs);
  try_other_scratch(runs);
  expect_no_race(runs.first().raced);
  expect_no_race(
      runs.run({.units_reversed = true, .crew = {.lanes_rising = true, .watchful = true}}).raced);
}

}  // namespace

void try_other_orders(Runs& runs) {
  const AtomicLog& atomics = runs.first().atomics;
  if (atomics.empty()) {
    const Findings* changed = runs.attempt(everything_changed(false));
    if (changed == nullptr) try_zeros(runs);
    return judge(runs, changed != nullptr ? *changed : runs.run(everything_changed(false)));
  }
  const Findings* changed = atomics.is_whole() ? runs.attempt(everything_changed(true)) : nullptr;
  if (changed != nullptr && !changed->strayed)
    judge(runs, *changed);
  else
    try_without_replay(runs);
}

// Only a NaN shows in a product with 0, and only a filling of its own shows a View that is copied
// to another that was never written.
void try_nans(Runs& runs) {
  try_filling(runs, std::byte{0xFF}, [](const Witness& witness) {
    return witness.is_unwritten() && (witness.block().element.kind != ElementType::Kind::integer ||
                                      witness.stays_unwritten());
  });
}

}  // namespace refrain::detail::checked
