#pragma once

// Copies a user's matrix to the first level.

#include <refrain/algorithms/preconditioners/detail/multigrid/level.hpp>

namespace refrain::detail::multigrid {

/// A matrix whose row i has `detail_length(i)` entries, which `detail_entry(i, k)` gives.
template <class A>
concept Stored = requires(const A a, Index i) { a.detail_entry(i, a.detail_length(i)); };

/// A matrix without the columns of other ranks, and without the off-diagonal entries of its hubs,
/// whose long rows would make the coarse levels dense. If the matrix is positive definite, so is
/// this.
template <class A>
struct Trimmed {
  A a;
  Index longest;

  explicit Trimmed(const A& whole)
      : a(whole),
        longest(a.rows() <= coarsest_rows ? highest<Index>
                                          : std::max<Index>(128, 16 * a.nonzeros() / a.rows())) {}

  REFRAIN_FUNCTION bool is_hub(Index i) const { return a.detail_length(i) > longest; }

  /// Calls `visit(column, value)` for the entries off the diagonal.
  template <class Visit>
  REFRAIN_FUNCTION void for_links(Index i, const Visit& visit) const {
    for (Index k = 0, length = is_hub(i) ? 0 : a.detail_length(i); k < length; ++k)
      if (const auto [j, value] = a.detail_entry(i, k);
          j != i && 0 <= j && j < a.rows() && !is_hub(j))
        visit(j, value);
  }
};

/// Counts or lists each row's columns, always including the diagonal.
template <class A, class Memory>
struct ListColumns {
  Trimmed<A> from;
  Pattern<Memory> to;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const bool lists = to.entries() > 0;
    int count = 0;
    const auto add = [&, this](int j, double) {
      if (lists) to.columns(to.begin(i) + count) = j;
      ++count;
    };
    from.for_links(i, add);
    add(static_cast<int>(i), 0);
    if (lists)
      to.sort_row(i);
    else
      to.offsets(i) = count;
  }
};

template <class A, class Memory>
struct CopyRow {
  Trimmed<A> from;
  Csr<double, Memory> to;

  REFRAIN_FUNCTION void operator()(Index i) const {
    for (int k = to.begin(i); k < to.end(i); ++k) to.values(k) = 0;
    to.values(to.place(i, static_cast<int>(i))) = from.a.diagonal(i);
    from.for_links(i, [&, this](int j, double value) {
      if (const int k = to.find(i, j); k >= 0) to.values(k) += value;
    });
  }
};

template <class Space, Stored A, class Memory = typename Space::Memory>
Pattern<Memory> finest_pattern(const Space& space, const A& a) {
  return sparse::count_and_list(space, "multigrid", a.rows(), a.rows(), [&](const auto& pattern) {
    parallel_for(space, "list columns", a.rows(), ListColumns<A, Memory>{Trimmed(a), pattern});
  });
}

template <class Space, Stored A, class Memory>
Csr<double, Memory> finest_values(const Space& space, const A& a, const Pattern<Memory>& pattern) {
  const Csr<double, Memory> copy = with_values<double>(space, "multigrid matrix", pattern);
  parallel_for(space, "copy rows", a.rows(), CopyRow<A, Memory>{Trimmed(a), copy});
  return copy;
}

/// Why a row cannot be used.
enum class Flaw : std::uint8_t { entry, near_null, zero_diagonal, negative_diagonal };
inline constexpr int flaws = 4;

[[noreturn]] void fail_row(Index row, Flaw flaw);

/// Finds the least `row * flaws + flaw`. A row of zeros has none.
template <class Memory>
struct FindFlaw {
  Csr<double, Memory> a;
  Modes<Memory> near_null;

  REFRAIN_FUNCTION void operator()(Index i, Index& first) const {
    const auto note = [&](Flaw flaw) { first = Min<Index>::join(first, i * flaws + Index(flaw)); };
    const double diagonal = a.values(a.place(i, static_cast<int>(i)));
    if (diagonal < 0) note(Flaw::negative_diagonal);
    for (int k = a.begin(i); k < a.end(i); ++k) {
      if (!is_finite(a.values(k))) note(Flaw::entry);
      if (is_zero(diagonal) && !is_zero(a.values(k))) note(Flaw::zero_diagonal);
    }
    for (Index c = 0; c < near_null.extent(1); ++c)
      if (!is_finite(near_null(i, c))) note(Flaw::near_null);
  }
};

/// Throws, numbering the rows from `first_row`. It waits.
template <class Space, class Memory>
void refuse_flaws(const Space& space, const Csr<double, Memory>& a, const Modes<Memory>& near_null,
                  Index first_row) {
  Index first = 0;
  parallel_reduce(space, "check rows", a.rows(), Min<Index>{}, FindFlaw<Memory>{a, near_null},
                  first);
  if (first / flaws < a.rows()) fail_row(first_row + first / flaws, Flaw(first % flaws));
}

}  // namespace refrain::detail::multigrid
