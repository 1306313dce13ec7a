#pragma once

// Derives steps from statements. A step is vector statements with at most one product among them,
// and then statements on numbers. It takes as many as it can without changing their meaning.
//
// A `Scope` has the `space`, the `rows` and a `label`, and gives each name's storage as
// `slot(name, written)`. In a `dry_run` the storage is allocated, but no steps are made.

#include <concepts>
#include <string_view>

#include <refrain/algorithms/linear/basis.hpp>
#include <refrain/algorithms/linear/detail/bodies.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail::algebra {

/// Temporary vectors for the product of an opaque or a composite operator, which the rest of its
/// statement then reads.
using OpaqueProduct = statements::Vector<-3>;
using CompositeProduct = statements::Vector<-4>;

/// Throws unless `a` can multiply the scope's vectors. It does not wait.
template <class Scope, class A>
void check_operator(const Scope& scope, const A& a) {
  if (const Index rows = a.rows(); rows != scope.rows)
    fail("steps", scope.label, "the vectors have ", scope.rows, " rows but an operator has ", rows);
  check_usable<typename Scope::Space>(a);
}

/// The step that is being filled: vector statements, a Multiplied one with those that follow it,
/// and statements on numbers. Each may be Nothing.
template <class Before = Nothing, class Product = Nothing, class Numbers = Nothing>
struct Draft {
  Before before;
  Product product;
  Numbers numbers;
};

template <class Scope, class... Names>
auto slots_of(const Scope& scope, [[maybe_unused]] unsigned written, Set<Names...>) {
  return Slots<typename Scope::Entry, Cell<Names, decltype(scope.slot(Names{}, false))>...>{
      {scope.slot(Names{}, (written & bit_of<Names>) != 0)}...};
}

template <class Scope, class S>
auto over_entries(const Scope& scope, const S& statements) {
  auto slots = slots_of(scope, S::uses.writes, typename S::Names{});
  return OverEntries<decltype(slots), S>{slots, statements};
}

template <class In, bool may_be_formed, class Scope, class Before, class After>
auto over_product(const Scope& scope, const Before& before, const After& after, bool formed) {
  using All = MadeOf<In, Before, After>;
  auto slots = slots_of(scope, All::uses.writes, typename All::Names{});
  return OverProduct<decltype(slots), In, Before, After, may_be_formed>{slots, before, after,
                                                                        formed};
}

template <class Scope, class S>
auto step_of_its_own(const Scope& scope, Index rows, [[maybe_unused]] const S& statements) {
  if constexpr (S::uses.per_row)
    return for_step(scope.label, rows, over_entries(scope, statements));
  else
    return sequence();
}

/// The steps over the rows, followed by the statements on numbers. `over_rows(make)` gives the
/// former, and calls `make(policy, body)` to get a `reduce_step` if there are sums, or else a
/// `for_step`.
template <unsigned twins = 0, class Scope, class Numbers, class OverRows>
auto concluded(const Scope& scope, const Numbers& numbers, const OverRows& over_rows,
               bool twins_written = false) {
  const Conclude<Numbers, twins> update{Kept<Numbers>{numbers}, twins_written};
  auto steps = over_rows([&](const auto& policy, const auto& body) {
    if constexpr (has_sums<Numbers>)
      return reduce_step(scope.label, policy, Sum<Totals<typename Numbers::Sums>>{}, body, update);
    else
      return for_step(scope.label, policy, body);
  });
  if constexpr (has_sums<Numbers> || (std::same_as<Numbers, Nothing> && twins == 0))
    return steps;
  else
    return sequence(steps, update_step(scope.label, update));
}

template <class Scope, class Before, class Numbers>
auto emit(const Scope& scope, const Draft<Before, Nothing, Numbers>& draft) {
  const auto body = over_entries(scope, then(draft.before, TermsOf<Numbers>{}));
  if constexpr (Scope::dry_run)
    return sequence();
  else
    return concluded(scope, draft.numbers, [&]([[maybe_unused]] const auto& make) {
      if constexpr (Before::uses.per_row || has_sums<Numbers>)
        return make(scope.rows, body);
      else
        return sequence();
    });
}

template <class Scope, class... Names>
constexpr unsigned twins_among(Set<Names...>) {
  return (
      0U | ... |
      (is_twin<decltype(std::declval<const Scope&>().slot(Names{}, false))> ? bit_of<Names> : 0));
}

template <class Scope, class Before, class Tree, class A, class In, class Numbers>
auto emit(const Scope& scope, const Draft<Before, Multiplied<Tree, A, In>, Numbers>& draft) {
  using Space = typename Scope::Space;
  using All = MadeOf<In, Before, Tree, Numbers>;
  const A& a = draft.product.a;
  const auto after = then(draft.product.tree, TermsOf<Numbers>{});
  const auto steps_for = [&](const auto& body) {
    return [&a, body](const auto& make) { return product_steps<Space>(a, body, body, make); };
  };
  constexpr unsigned twins = twins_among<Scope>(typename All::Names{});
  constexpr unsigned overwritten = Before::sources(In::bit) & All::uses.writes;
  if constexpr (Scope::dry_run) {
    slots_of(scope, 0, typename All::Names{});
    return sequence();
  } else if constexpr (BlockDiagonal<A>) {
    const auto first = over_entries(scope, draft.before);
    const auto product = over_product<In, false>(scope, Nothing{}, after, false);
    using Body = OverBlocks<A, std::decay_t<decltype(first)>, std::decay_t<decltype(product)>>;
    return concluded(scope, draft.numbers, [&](const auto& make) {
      return make(a.detail_teams(), Body{a, first, product});
    });
  } else if constexpr ((Before::uses.writes & In::bit) == 0) {
    const auto body = over_product<In, false>(scope, Nothing{}, then(draft.before, after), false);
    return concluded(scope, draft.numbers, steps_for(body));
  } else if constexpr ((twins & In::bit) != 0 && (overwritten & ~twins) == 0 &&
                       !Before::uses.reads_basis) {
    const bool formed = !merging_pays(a);
    const auto body = over_product<In, MayScatter<A>>(scope, draft.before, after, formed);
    auto steps = concluded<overwritten>(scope, draft.numbers, steps_for(body), !formed);
    if constexpr (MayScatter<A>)
      return sequence(step_of_its_own(scope, formed ? scope.rows : 0, draft.before), steps);
    else
      return steps;
  } else {
    return sequence(step_of_its_own(scope, scope.rows, draft.before),
                    emit(scope, Draft<Nothing, Multiplied<Tree, A, In>, Numbers>{
                                    {}, draft.product, draft.numbers}));
  }
}

template <class Scope, class D>
auto derive(const Scope& scope, const D& draft) {
  return emit(scope, draft);
}
template <class Scope, class Before, class Product, class Numbers, class S, class... Rest>
auto derive(const Scope& scope, const Draft<Before, Product, Numbers>& draft, const S& next,
            const Rest&... rest);

/// A statement whose product has been stored in the vector `From`. It leaves `row.product` as it
/// was, since its step may also have a row-wise product.
template <class From, class S>
struct WithStoredProduct : Effect<From, S> {
  static constexpr unsigned sources(unsigned wanted) {
    return S::sources(wanted) | ((wanted & S::uses.writes) != 0 ? From::bit : 0);
  }
  S statement;

  template <class Row>
  REFRAIN_FUNCTION void run(Row& row) const {
    const auto own = row.product;
    row.product = entry<From>(row.entries);
    statement.run(row);
    row.product = own;
  }
};

/// Returns `go_on(out, rest)`, where `out` is the vector to store the product in, and `rest` the
/// statement that remains. For a plain `y = a * x` those are y and Nothing.
template <class Spare, class Tree, class GoOn>
auto through_vector(const Tree& tree, const GoOn& go_on) {
  return go_on(Spare{}, WithStoredProduct<Spare, Tree>{{}, tree});
}
template <class Spare, int id, class GoOn>
auto through_vector(const Assign<statements::Vector<id>, TheProduct>&, const GoOn& go_on) {
  return go_on(statements::Vector<id>{}, Nothing{});
}

template <class Scope, class Before, class Product, class Numbers, class Tree, class A, class In,
          class... Rest>
auto derive_product(const Scope& scope, const Draft<Before, Product, Numbers>& draft,
                    const Multiplied<Tree, A, In>& next, const Rest&... rest) {
  using Space = typename Scope::Space;
  static_assert(Statement<Tree>, "steps takes statements, and this product is assigned to nothing");
  static_assert((Tree::uses.writes & In::bit) == 0, "a product cannot overwrite its own input");
  static_assert(Operator<A, Space> || Composite<A>,
                "what multiplies a Vector must be a Number or an Operator for this space");
  static_assert(std::same_as<typename A::value_type, typename Scope::Entry>,
                "an operator's value_type must be that of the Vectors");
  check_operator(scope, next.a);
  if constexpr (HasWorkingCopy<A, Space>) {
    const Multiplied<Tree, WorkingCopy<Space, A>, In> own{next.tree,
                                                          working_copy(scope.space, next.a)};
    return derive(scope, draft, own, rest...);
  } else if constexpr (Composite<A>) {
    return through_vector<CompositeProduct>(next.tree, [&](const auto& out, const auto& left) {
      return next.a.detail_expand(out, In{}, [&](const auto&... statements) {
        return derive(scope, draft, statements..., left, rest...);
      });
    });
  } else if constexpr (!RowWise<A, Space>) {
    static_assert(!In::is_twinned, "an opaque operator cannot multiply a Twinned vector");
    return through_vector<OpaqueProduct>(next.tree, [&](const auto& out, const auto& left) {
      const auto earlier = emit(scope, draft);
      const auto from = scope.slot(In{}, false), to = scope.slot(out, true);
      if constexpr (Scope::dry_run)
        return derive(scope, Draft<>{}, left, rest...);
      else
        return sequence(earlier, record_product(scope.space, scope.label, next.a, from, to),
                        derive(scope, Draft<>{}, left, rest...));
    });
  } else if constexpr (std::same_as<Product, Nothing> && std::same_as<Numbers, Nothing>) {
    return derive(scope, Draft<Before, Multiplied<Tree, A, In>>{draft.before, next, {}}, rest...);
  } else {
    return sequence(emit(scope, draft), derive(scope, Draft<>{}, next, rest...));
  }
}

/// The steps of a Project's other columns, each of which runs only if one is in use.
template <class Scope, class S>
auto further_columns([[maybe_unused]] const Scope& scope, const S&) {
  if constexpr (std::same_as<typename S::Further, Nothing> || Scope::dry_run) {
    return sequence();
  } else {
    const typename S::Further next{};
    const auto step = emit(scope, Draft<Nothing, Nothing, typename S::Further>{{}, {}, next});
    return sequence(run_if(next, step), further_columns(scope, next));
  }
}

template <class Product>
inline constexpr unsigned input_of = 0;
template <class Tree, class A, class In>
inline constexpr unsigned input_of<Multiplied<Tree, A, In>> = In::bit;

template <class Scope, class Before, class Product, class Numbers, class S, class... Rest>
auto derive(const Scope& scope, const Draft<Before, Product, Numbers>& draft, const S& next,
            const Rest&... rest) {
  if constexpr (!Step<S>) for_each_diagonal(next, [&](const auto& m) { check_operator(scope, m); });
  constexpr bool concluding = !std::same_as<Numbers, Nothing>;
  if constexpr (Step<S>) {
    return sequence(emit(scope, draft), next, derive(scope, Draft<>{}, rest...));
  } else if constexpr (is_multiplied<S>) {
    return derive_product(scope, draft, next, rest...);
  } else if constexpr (!Statement<S>) {
    static_assert(Statement<S>, "steps takes statements, such as `x = y + z`, and this is none");
  } else if constexpr (std::same_as<S, Nothing>) {
    return derive(scope, draft, rest...);
  } else if constexpr ((concluding && (S::uses.per_row || S::uses.sums_read_state)) ||
                       (S::uses.writes & input_of<Product>) != 0) {
    return sequence(emit(scope, draft), derive(scope, Draft<>{}, next, rest...));
  } else if constexpr (!S::uses.per_row) {
    const auto numbers = then(draft.numbers, next);
    const Draft<Before, Product, std::decay_t<decltype(numbers)>> longer{draft.before,
                                                                         draft.product, numbers};
    if constexpr (requires { typename S::Further; })
      return sequence(emit(scope, longer), further_columns(scope, next),
                      derive(scope, Draft<>{}, rest...));
    else
      return derive(scope, longer, rest...);
  } else if constexpr (is_multiplied<Product>) {
    const auto product = lift([&](const auto& tree) { return then(tree, next); }, draft.product);
    return derive(scope, Draft<Before, std::decay_t<decltype(product)>>{draft.before, product, {}},
                  rest...);
  } else {
    const auto before = then(draft.before, next);
    return derive(scope, Draft<std::decay_t<decltype(before)>>{before, {}, {}}, rest...);
  }
}

}  // namespace refrain::detail::algebra
