#pragma once

// The bodies and updates that run statements. A body loads a row's entries, runs the vector
// statements on registers, adds to the sums, and stores. The update runs the statements on numbers.

#include <bit>

#include <refrain/algorithms/linear/statements.hpp>

namespace refrain::detail::algebra {

template <class... Cells>
struct Table : Cells... {};

/// The two Views of a Twinned vector on a device.
template <class V>
struct TwinViews {
  V first, second;
};
template <class Storage>
inline constexpr bool is_twin = false;
template <class V>
inline constexpr bool is_twin<TwinViews<V>> = true;

/// The View of a vector, or its `other` one.
template <class Name, class Slots, class State>
REFRAIN_FUNCTION decltype(auto) view_of(const Slots& slots, [[maybe_unused]] const State& state,
                                        [[maybe_unused]] bool other = false) {
  const auto& storage = entry<Name>(slots);
  if constexpr (is_twin<std::remove_cvref_t<decltype(storage)>>) {
    // Choosing between addresses, not Views, spares a GPU an addition for each load.
    const bool second = ((state.twins.swapped & Name::bit) != 0) != other;
    return decltype(storage.first)(second ? storage.second.data() : storage.first.data(),
                                   storage.first.size());
  } else {
    return storage;
  }
}

template <class Name>
inline constexpr unsigned bit_of = 0;
template <class Name>
  requires requires { Name::bit; }
inline constexpr unsigned bit_of<Name> = Name::bit;

/// The storage of each name in a step.
template <class T, class... Cells>
struct Slots : Cells... {};

template <class Slots, class State>
struct Row;

template <class T, class... Names, class... Storage, class State>
struct Row<Slots<T, Cell<Names, Storage>...>, State> {
  using Entry = T;

  const Slots<T, Cell<Names, Storage>...>& slots;
  const State& state;
  Index index;
  /// Whether this thread writes for the row.
  bool stores;
  T product = 0;
  Table<Cell<Names, T>...> entries = {};

  template <unsigned wanted>
  REFRAIN_FUNCTION void load() {
    (load_if<Names, (wanted & bit_of<Names>) != 0>(), ...);
  }
  /// Stores the row's `wanted` vectors. The Twinned ones in `aside` go to their other buffer.
  template <unsigned wanted, unsigned aside = 0>
  REFRAIN_FUNCTION void store() const {
    (store_if < Names, (wanted & bit_of<Names>) != 0 > ((aside & bit_of<Names>) != 0), ...);
  }

  template <class Name, bool wanted>
  REFRAIN_FUNCTION void load_if() {
    if constexpr (wanted && requires { Name::load(*this); })
      entry<Name>(entries) = Name::load(*this);
    else if constexpr (wanted)
      entry<Name>(entries) = view_of<Name>(slots, state)(index);
  }
  template <class Name, bool wanted>
  REFRAIN_FUNCTION void store_if([[maybe_unused]] bool aside) const {
    if constexpr (wanted)
      if (stores) view_of<Name>(slots, state, aside)(index) = entry<Name>(entries);
  }
};

/// What a step reduces.
template <class Sums>
struct Totals;
template <class... Sums>
struct Totals<Set<Sums...>> : Cell<Sums, typename Sums::Total>... {
  /// It holds only doubles, or only Bins, which add up one by one.
  static constexpr bool detail_is_array = !reproducible, detail_has_bins = reproducible;

  template <class Visit>
  REFRAIN_FUNCTION void detail_each_part(const Visit& visit) {
    (for_each_part(entry<Sums>(*this), visit), ...);
  }

  template <class Row>
  REFRAIN_FUNCTION void add(const Row& row) {
    (Sums::add(entry<Sums>(*this), row), ...);
  }
  REFRAIN_FUNCTION friend Totals operator+(const Totals& a, const Totals& b) {
    return {{entry<Sums>(a) + entry<Sums>(b)}...};
  }
};

/// Makes a body load the vectors that the sums in `Numbers` need. It does nothing else.
template <class Numbers>
struct TermsOf : Nothing {
  using Names = typename Numbers::Names;
  static constexpr Uses uses{.reads = Numbers::uses.reads};
};

/// For statements with no product.
template <class Slots, class S>
struct OverEntries {
  static constexpr Cost cost = S::uses.cost;
  static constexpr bool detail_has_workspace = true;
  Slots slots;
  S statements;

  template <class State, class... Totals>
  REFRAIN_FUNCTION void operator()(Index i, const State& state, Totals&... totals) const {
    Row<Slots, State> row{slots, state, i, true};
    row.template load<S::uses.reads>();
    statements.run(row);
    (totals.add(row), ...);
    row.template store<S::uses.writes>();
  }
};

/// Keeps up to four bits of a mask. A body loads those vectors before its SpMV, to hide their
/// latency.
constexpr unsigned few_of(unsigned vectors) {
  while (std::popcount(vectors) > 4) vectors &= vectors - 1;
  return vectors;
}

/// For statements around a row-wise product with `In`. Those `Before` are the ones that form `In`
/// in the same step, if any do. Each row then runs them again for the neighbours that it needs.
template <class Slots, class In, class Before, class After, bool may_be_formed>
struct OverProduct {
  static constexpr Cost cost = Then<Before, After>::uses.cost;
  static constexpr bool merges = !std::same_as<Before, Nothing>;
  static constexpr unsigned sources = merges ? Before::sources(In::bit) : 0;
  Slots slots;
  Before before;
  After after;
  /// Whether `before` has run in a separate step, as it does if merging would not pay.
  bool formed;

  /// `In` as a function of the column.
  template <class State>
  REFRAIN_FUNCTION auto entries(const State& state) const {
    return [this, &state](Index j) {
      return merges && !(may_be_formed && formed) ? next(state, j) : view_of<In>(slots, state)(j);
    };
  }

  template <class A, class Member, class State, class... Totals>
  REFRAIN_FUNCTION void operator()(const A& a, const Member& member, const State& state,
                                   Totals&... totals) const {
    if constexpr (!merges || may_be_formed) {
      if (!merges || formed) {
        const auto stored = [&, this](Index j) { return view_of<In>(slots, state)(j); };
        return run<0>(Nothing{}, a, member, stored, state, totals...);
      }
    }
    if constexpr (merges) {
      const auto formula = [&, this](Index j) { return next(state, j); };
      run<sources>(before, a, member, formula, state, totals...);
    }
  }

  template <class State>
  REFRAIN_FUNCTION auto next(const State& state, Index j) const {
    Row<Slots, State> neighbour{slots, state, j, false};
    neighbour.template load<sources>();
    before.run(neighbour);
    return entry<In>(neighbour.entries);
  }

  /// `shared` are the vectors that other rows read too. They are loaded after the SpMV has brought
  /// them to the cache, and stored to their other buffer.
  template <unsigned shared, class First, class A, class Member, class Input, class State,
            class... Totals>
  REFRAIN_FUNCTION void run(const First& first, const A& a, const Member& member,
                            const Input& input, const State& state, Totals&... totals) const {
    constexpr Uses uses = Then<First, After>::uses;
    constexpr unsigned early = few_of(uses.reads & ~shared);
    const RowPlace place(member);
    Row<Slots, State> row{slots, state, place.index(), place.leads()};
    row.template load<early>();
    row.product = row_of(a, member, input);
    row.template load<uses.reads & ~early>();
    first.run(row);
    after.run(row);
    (totals.add(row), ...);
    row.template store<uses.writes, shared>();
  }
};

/// For statements around a product with a block-diagonal operator. A team has a block, so a barrier
/// of its own is enough between the `first` body and the product.
template <class M, class First, class Product>
struct OverBlocks {
  static constexpr Cost cost = std::max(First::cost, Product::cost);
  static constexpr bool detail_has_workspace = true;
  M m;
  First first;
  Product product;

  template <class Team, class State, class... Totals>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& state, Totals&... totals) const {
    const auto block = m.detail_block(team.index());
    for (int k = team.lane(); k < block.size; k += team.size()) first(block.first + k, state);
    team.barrier();
    const auto multiply = [&, this](Totals... own) {
      for (int k = team.lane(); k < block.size; k += team.size())
        product(block, block.first + k, state, own...);
      ((totals = totals + detail_joined(team, Sum<Totals>{}, own)), ...);
    };
    multiply(Totals{}...);
  }
};

/// Stores statements only if they have data. Otherwise the update is too small to hold a pointer,
/// which tells a backend that it cannot touch device memory.
template <class S, bool = S::uses.has_data>
struct Kept {
  S statements;
  REFRAIN_FUNCTION const S& get() const { return statements; }
};
template <class S>
struct Kept<S, false> {
  explicit Kept(const S&) {}
  REFRAIN_FUNCTION static S get() { return {}; }
};

template <class State, class Totals>
struct Conclusion {
  State& state;
  const Totals& totals;
};

/// A step's update: it swaps the buffers of `twins` if they were written, and runs the statements
/// on numbers.
template <class S, unsigned twins>
struct Conclude {
  Kept<S> statements;
  bool written;

  template <class State, class Totals = Nothing>
  REFRAIN_FUNCTION void operator()(State& state, const Totals& totals = {}) const {
    if constexpr (twins != 0) {
      static_assert(
          requires { state.twins.swapped; },
          "a State needs the member `Twins twins` for a Twinned vector");
      state.twins.swapped ^= written ? twins : 0;
    }
    Conclusion<State, Totals> at{state, totals};
    statements.get().run(at);
  }
};

}  // namespace refrain::detail::algebra
