#pragma once

// SpGEMM and transposes of rectangular CSR matrices. The symbolic phase finds a pattern once, and
// waits. The numeric phase can be repeated without waiting, and is deterministic.

#include <cstdint>
#include <optional>
#include <string_view>

#include <refrain/algorithms/sparse/detail/csr_checks.hpp>
#include <refrain/algorithms/sparse/detail/offsets.hpp>
#include <refrain/core/patterns/atomics.hpp>

namespace refrain::detail::sparse {

/// The team size at which each thread has at most about `share` entries of a mean row. While a
/// device has idle threads, they get half as many.
int threads_per_row(Index rows, Index entries, Capacity capacity, int share = 8);

/// A CSR sparsity pattern with sorted rows. If a column is repeated, its first entry holds the
/// whole value.
template <class Memory>
struct Pattern {
  Index width = 0;
  View<int*, Memory> offsets, columns;

  REFRAIN_FUNCTION Index rows() const { return offsets.size() - 1; }
  REFRAIN_FUNCTION Index entries() const { return columns.size(); }
  REFRAIN_FUNCTION int begin(Index i) const { return offsets(i); }
  REFRAIN_FUNCTION int end(Index i) const { return offsets(i + 1); }

  /// The entry in row i and column j, which must be there.
  REFRAIN_FUNCTION int place(Index i, int j) const {
    int before = begin(i) - 1;
    for (int count = end(i) - begin(i); count > 1; count -= count / 2)
      before += columns(before + count / 2) < j ? count / 2 : 0;
    return before + 1;
  }
  /// The same, or -1 if it is not.
  REFRAIN_FUNCTION int find(Index i, int j) const {
    const int k = place(i, j);
    return k < end(i) && columns(k) == j ? k : -1;
  }

  /// Shell's sort, which is quick on a row that is nearly in order.
  REFRAIN_FUNCTION void sort_row(Index i) const {
    const int first = begin(i), last = end(i);
    for (int gap = last - first; gap > 1;) {
      gap = gap > 16 ? gap / 3 | 1 : 1;
      for (int k = first + gap; k < last; ++k) {
        const int j = columns(k);
        int to = k;
        for (; to - gap >= first && columns(to - gap) > j; to -= gap)
          columns(to) = columns(to - gap);
        if (to != k) columns(to) = j;
      }
    }
  }

  Index bytes() const { return Index{sizeof(int)} * (offsets.size() + columns.size()); }
};

template <class T, class Memory>
struct Csr : Pattern<Memory> {
  View<T*, Memory> values;

  Index bytes() const { return Pattern<Memory>::bytes() + Index{sizeof(T)} * values.size(); }
};

/// A matrix on this pattern, whose values are yet to be written.
template <class T, class Space, class Memory>
Csr<T, Memory> with_values(const Space& space, std::string_view label,
                           const Pattern<Memory>& pattern) {
  return {pattern, {space, without_zeroing, label, pattern.entries()}};
}

/// A team for each row.
template <class Space, class Memory>
SmallTeams teams_for(const Space& space, const Pattern<Memory>& pattern) {
  return {pattern.rows(), threads_per_row(pattern.rows(), pattern.entries(), capacity_of(space))};
}

/// Builds a pattern in two passes. `list(pattern)` is first called with no columns, to store each
/// row's length in `offsets`, and then to write the columns. There is no result if the pattern
/// would have over `most` entries.
template <class Space, class List, class Memory = typename Space::Memory>
std::optional<Pattern<Memory>> count_and_list(const Space& space, std::string_view label,
                                              Index rows, Index width, Index most,
                                              const List& list) {
  Pattern<Memory> pattern{width, {space, label, rows + 1}, {}};
  list(pattern);
  const Index entries = counts_to_offsets(space, pattern.offsets);
  if (entries > std::min(most, max_csr_size)) return std::nullopt;
  pattern.columns = {space, without_zeroing, label, entries};
  if (entries > 0) list(pattern);
  return pattern;
}

/// The pattern. Throws if there is none, because it would overflow `int` indices.
template <class Memory>
Pattern<Memory> or_too_large(const std::optional<Pattern<Memory>>& pattern) {
  if (!pattern) fail("a sparse matrix", {}, "it would have over ", max_csr_size, " entries");
  return *pattern;
}

template <class Space, class List>
auto count_and_list(const Space& space, std::string_view label, Index rows, Index width,
                    const List& list) {
  return or_too_large(count_and_list(space, label, rows, width, max_csr_size, list));
}

/// A place in a row of B, and the column there.
struct Cursor {
  int column, at, end;
};

/// A row of A B is a merge of rows of B, with a cursor for each entry of A's row. The counting pass
/// saves up to twice the length of A's row in `drafts`, so most rows are merged only once.
template <class Memory>
struct MergeRows {
  static constexpr int none = highest<int>;
  Pattern<Memory> a, b, c;
  /// The entries of A that count, or empty if all do.
  View<const std::uint8_t*, Memory> mask;
  View<Cursor*, Memory> cursors;
  View<int*, Memory> drafts;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index(), draft = Index{2} * a.begin(i), room = Index{2} * a.end(i) - draft;
    if (c.entries() == 0) {
      const int count = merge(team, drafts, draft, room);
      if (team.lane() == 0) c.offsets(i) = count;
    } else if (const int first = c.begin(i), count = c.end(i) - first; count > room) {
      merge(team, c.columns, first, count);
    } else {
      team.for_each(count, [&, this](int k) { c.columns(first + k) = drafts(draft + k); });
    }
  }

  /// Counts the row's columns, and writes as many as there is room for.
  template <class Team>
  REFRAIN_FUNCTION int merge(const Team& team, const View<int*, Memory>& to, Index first,
                             Index room) const {
    const int begin = a.begin(team.index()), end = a.end(team.index());
    if (b.entries() == 0) return 0;
    team.for_each(begin, end, [&, this](int k) {
      const int start = b.begin(a.columns(k));
      cursors(k) = {-1, start - 1, mask.size() == 0 || mask(k) != 0 ? b.end(a.columns(k)) : start};
    });
    for (int last = -1, count = 0;;) {
      team.barrier();
      const int next = team.reduce(begin, end, Min<int>{}, [&, this](int k, int& least) {
        least = Min<int>::join(least, pass(cursors(k), last));
      });
      if (next == none) return count;
      if (next == last) continue;
      if (count < room && team.lane() == 0) to(first + count) = next;
      last = next;
      ++count;
    }
  }

  /// Advances a cursor if it is at this column. It is branch-free on the host, which would
  /// mispredict.
  REFRAIN_FUNCTION int pass(Cursor& cursor, int column) const {
    const bool moves = cursor.column == column;
    if (!Memory::host_accessible && !moves) return cursor.column;
    const int at = cursor.at += moves, within = -static_cast<int>(at < cursor.end);
    return cursor.column = b.columns(at & within) | (none & ~within);
  }
};

/// The pattern of A B, unless it has over `most` entries. A row costs its own length times that of
/// A's.
template <class Space, class Memory>
std::optional<Pattern<Memory>> pattern_of_product(
    const Space& space, std::string_view label, const Pattern<Memory>& a, const Pattern<Memory>& b,
    Index most = max_csr_size,
    const std::type_identity_t<View<const std::uint8_t*, Memory>>& mask = {}) {
  const View<Cursor*, Memory> cursors(space, without_zeroing, "cursors", a.entries());
  const View<int*, Memory> drafts(space, without_zeroing, "drafts", 2 * a.entries());
  const SmallTeams teams{a.rows(), threads_per_row(a.rows(), a.entries(), capacity_of(space), 4)};
  return count_and_list(space, label, a.rows(), b.width, most, [&](const Pattern<Memory>& c) {
    parallel_for(space, "merge rows", teams, MergeRows<Memory>{a, b, c, mask, cursors, drafts});
  });
}

/// Finds columns in one row. On the host a hash table on the stack spares most binary searches.
template <class Memory>
class ColumnLookup {
 public:
  REFRAIN_FUNCTION ColumnLookup(const Pattern<Memory>& pattern, Index row)
      : pattern_(pattern), row_(row), first_(pattern.begin(row)) {
    if constexpr (Memory::host_accessible)
      for (int k = first_; k < pattern.end(row); ++k)
        guesses_[hash(pattern.columns(k))] = static_cast<std::uint8_t>(k - first_);
  }

  /// The column must be there.
  REFRAIN_FUNCTION int of(int column) const {
    if constexpr (Memory::host_accessible)
      if (const int k = first_ + guesses_[hash(column)]; pattern_.columns(k) == column) return k;
    return pattern_.place(row_, column);
  }

 private:
  REFRAIN_FUNCTION static unsigned hash(int column) {
    return static_cast<unsigned>(column) * 0x9E37'79B1U >> 20;
  }

  const Pattern<Memory>& pattern_;
  Index row_;
  int first_;
  /// Only those of the row's columns are written, or read.
  std::uint8_t guesses_[Memory::host_accessible ? 1 << 12 : 1];
};

/// The numeric phase for a row. The team takes the rows of B in turn, and its threads share each
/// one's entries, whose columns differ.
template <class T, class Memory>
struct MultiplyRows {
  Csr<T, Memory> a, b, c;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    ColumnLookup<Memory> places(c, i);
    team.for_each(c.begin(i), c.end(i), [&, this](int k) { c.values(k) = 0; });
    for (int k = a.begin(i), end = a.end(i); k < end; ++k) {
      const T factor = a.values(k);
      if (is_zero(factor)) continue;
      team.barrier();
      team.for_each(b.begin(a.columns(k)), b.end(a.columns(k)), [&, this](int l) {
        if (!is_zero(b.values(l))) c.values(places.of(b.columns(l))) += factor * b.values(l);
      });
    }
  }
};

/// C = A B. The entries of A that C's pattern left out must be 0.
template <class Space, class T, class Memory>
void multiply_values(const Space& space, const Csr<T, Memory>& a, const Csr<T, Memory>& b,
                     const Csr<T, Memory>& c) {
  const Index mean = b.rows() == 0 ? 0 : (b.entries() + b.rows() - 1) / b.rows();
  const int lanes = threads_per_row(a.rows(), a.rows() * mean, capacity_of(space), 2);
  parallel_for(space, "multiply rows", SmallTeams{a.rows(), lanes},
               MultiplyRows<T, Memory>{a, b, c});
}

/// Counts each entry in its column, and lists it there if the transpose has room.
template <class Memory>
struct ScatterToColumns {
  Pattern<Memory> a, transpose;
  View<int*, Memory> counts;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    team.for_each(a.begin(i), a.end(i), [&, this](int k) {
      const int j = a.columns(k), before = atomic_add(&counts(j), 1);
      if (transpose.entries() > 0)
        transpose.columns(transpose.begin(j) + before) = static_cast<int>(i);
    });
  }
};

template <class Memory>
struct SortRow {
  Pattern<Memory> pattern;
  REFRAIN_FUNCTION void operator()(Index i) const { pattern.sort_row(i); }
};

/// A must have no column twice in a row.
template <class Space, class Memory>
Pattern<Memory> pattern_of_transpose(const Space& space, std::string_view label,
                                     const Pattern<Memory>& a) {
  return count_and_list(space, label, a.width, a.rows(), [&](const Pattern<Memory>& transpose) {
    const bool lists = transpose.entries() > 0;
    const auto counts = lists ? View<int*, Memory>(space, "counts", a.width) : transpose.offsets;
    parallel_for(space, "scatter to columns", teams_for(space, a),
                 ScatterToColumns<Memory>{a, transpose, counts});
    if (lists) parallel_for(space, "sort rows", a.width, SortRow<Memory>{transpose});
  });
}

template <class T, class Memory>
struct FetchColumn {
  Csr<T, Memory> a, transpose;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const int j = static_cast<int>(team.index());
    team.for_each(transpose.begin(j), transpose.end(j), [&, this](int k) {
      transpose.values(k) = a.values(a.place(transpose.columns(k), j));
    });
  }
};

template <class Space, class T, class Memory>
void transpose_values(const Space& space, const Csr<T, Memory>& a,
                      const Csr<T, Memory>& transpose) {
  parallel_for(space, "transpose", teams_for(space, transpose),
               FetchColumn<T, Memory>{a, transpose});
}

}  // namespace refrain::detail::sparse
