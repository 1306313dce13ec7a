#pragma once

// What a method sees of the solve around it.

#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/algorithms/linear/vectors.hpp>
#include <refrain/algorithms/solvers/convergence.hpp>
#include <refrain/algorithms/solvers/detail/true_residual.hpp>
#include <refrain/algorithms/solvers/detail/watchdog.hpp>

namespace refrain {
namespace detail {

struct Iterating : OfState<&Convergence::iterating> {};
struct Starting : OfState<&Convergence::starting> {};
struct ScaleOfCycle : OfState<&Convergence::scale> {};
struct InverseOfScale : OfState<&Convergence::unscale> {};
struct Breakdowns : OfState<&Convergence::breakdowns> {};

using Iterate = statements::Vector<-1>;
using ScaledIterate = algebra::Arithmetic<'*', algebra::Reading<ScaleOfCycle>, Iterate>;
using Unscale = algebra::Reading<InverseOfScale>;

/// Copies x to the kept vector, if it is the best so far; see BestIterate.
template <class Kept>
struct KeepIfDue : algebra::Effect<Iterate> {
  static constexpr algebra::Uses uses = Iterate::uses | algebra::Uses{.has_data = true};
  Kept kept;

  template <class Row>
  REFRAIN_FUNCTION void run(Row& row) const {
    if (row.state.copy_due() && row.stores) kept(row.index) = Iterate{}.value(row);
  }
};

}  // namespace detail

namespace statements {

/// The condition of a method's loop: whether an iteration is due, and not a check or a pause.
inline constexpr detail::algebra::Reading<detail::Iterating> iterating{};
/// Whether the last check started a new restart cycle, instead of resuming one.
inline constexpr detail::algebra::Reading<detail::Starting> starting{};
/// The power of two that brings this cycle's first residual near 1.
inline constexpr detail::algebra::Reading<detail::ScaleOfCycle> scale{};
/// The number of breakdowns in this solve so far.
inline constexpr detail::algebra::Reading<detail::Breakdowns> breakdowns{};

/// The name of the recurrence's residual, times `scale`. A check compares it with the true one.
using Residual = Vector<-2>;

/// The name of x in a method. It is stored unscaled, but statements see it at the cycle's `scale`,
/// like every other vector.
template <class Kept>
struct Solution : detail::ScaledIterate {
  /// @cond
  using Plain = detail::ScaledIterate;
  Kept detail_kept;
  /// @endcond

  /// The statement that assigns a formula to x.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator=(const E& e) const {
    return after_keeping(detail::Iterate{} = e * detail::Unscale{});
  }
  /// The statement that adds a step to x.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator+=(const E& step) const {
    return after_keeping(detail::Iterate{} += step * detail::Unscale{});
  }
  /// The statement that subtracts a step from x.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator-=(const E& step) const {
    return *this += -step;
  }

 private:
  template <class Move>
  auto after_keeping(const Move& move) const {
    const detail::KeepIfDue<Kept> keep{{}, detail_kept};
    return detail::algebra::lift([&](const auto& own) { return detail::algebra::then(keep, own); },
                                 move);
  }
};

/// The name of the row weights for a method's dot products, which would otherwise see only the
/// largest rows. They are 1, unless the rows differ vastly in scale and the preconditioner is
/// diagonal.
struct RowWeights : detail::algebra::FormulaOf<> {
  /// @cond
  using Names = detail::algebra::Set<RowWeights>;
  static constexpr unsigned bit = Vector<-8>::bit;
  static constexpr detail::algebra::Uses uses{.reads = bit, .per_row = true, .reads_state = true};

  template <class Row>
  REFRAIN_FUNCTION static typename Row::Entry load(const Row& row) {
    const detail::UnitVector<typename Row::Entry> unit{row.index};
    const auto& m = detail::algebra::entry<RowWeights>(row.slots);
    return row.state.weight() == 0 ? 1 : detail::row_of(m, row.index, unit);
  }
  template <class Row>
  REFRAIN_FUNCTION double value(const Row& row) const {
    const double weight = row.state.weight();
    return (weight == 0 ? 1 : weight) * detail::algebra::entry<RowWeights>(row.entries);
  }
  /// @endcond
};

/// The name for the result of `m * v`: `Own`, or without a preconditioner `V`, the name of `v`.
///
/// That saves a vector and a copy. As it may be `v` itself, use it only until `v` next changes, and
/// assign it nothing but `m * v`.
template <class System, class V, class Own>
using Preconditioned = std::conditional_t<System::preconditioned, Own, V>;

/// The system A x = b and its preconditioner M, as a solver passes them to a method's `program`.
template <class Space, class A, class M, bool dry_run>
class System {
  using T = typename A::value_type;
  using Operands = detail::SolveVectors<T, typename Space::Memory>;

 public:
  /// Whether there is a preconditioner.
  static constexpr bool preconditioned = !std::same_as<M, NoPreconditioner>;
  /// Whether a Twinned vector can save a step before a product with A.
  static constexpr bool merges =
      detail::RowWise<A, Space> && !Space::Memory::host_accessible && !BatchOperator<A>;

  /// The operators and the vector names that every method has.
  struct Names {
    /// The matrix.
    const A& a;
    /// The preconditioner.
    const M& m;
    /// The iterate.
    Solution<decltype(Operands::kept)> x;
    /// The residual.
    Residual r;
    /// The row weights, which multiply a vector as `w * v`.
    std::conditional_t<detail::DiagonalOperator<M>, RowWeights, NoPreconditioner> w;
  };

  /// Only a solver makes a System.
  System(Vectors<Space, T>& vectors, const A& a, const M& m, const Operands& operands,
         Index first_row)
      : vectors_(vectors), a_(a), m_(m), operands_(operands), first_row_(first_row) {}

  /// Gives the Names, for `const auto& [a, m, x, r, w] = system.names()`.
  Names names() const { return {a_, m_, {{}, operands_.kept}, {}, {}}; }

  /// Derives steps from statements, as `Vectors::steps` does. The solver allocates the vectors that
  /// they name at its construction.
  template <class... Statements>
  Step auto steps(std::string_view label, const Statements&... statements) const {
    return detail::algebra::derive(Scope{vectors_.template detail_scope<dry_run>(label), m_},
                                   detail::algebra::Draft<>{}, statements...);
  }

  /// The View behind a Vector or the Residual, for a step of your own. Its entries are at the
  /// cycle's `scale`, and in a batch it has the rows of all systems.
  template <int id>
  View<T*, typename Space::Memory> operator[](const Vector<id>& name) const {
    return vectors_[name];
  }

  /// A pseudo-random vector with entries in [-0.5, 0.5), the same on any number of ranks.
  template <detail::algebra::Formula Seed>
  auto random(const Seed& seed) const {
    return detail::algebra::Random<Seed>{{}, first_row_, seed};
  }

  /// The whole solve, which alternates checks of the true residual with the steps `cycle`.
  ///
  /// A check leaves b - A x in `checked` and then, unless the solve is over, runs `start`. `cycle`
  /// must loop while `iterating`, and leave x up to date.
  template <int id, Step Start, Step... Cycle>
  Step auto until_converged(const Vector<id>& checked, [[maybe_unused]] const Start& start,
                            [[maybe_unused]] const Cycle&... cycle) const {
    static_assert(dry_run || detail::SequenceOf<Cycle...>::outline.has_loop,
                  "a method's cycle has a repeat_while(iterating, ...)");
    Operands v = operands_;
    v.r = vectors_[Residual{}];
    v.true_r = vectors_[checked];
    if constexpr (dry_run)
      return sequence();
    else
      return detail::alternate_with_checks(
          vectors_.space(), a_, m_, v, start,
          detail::Watchdog<detail::algebra::Reading<detail::Iterating>>::in(cycle)...);
  }

 private:
  struct Scope : detail::algebra::Scope<Space, T, dry_run> {
    const M& m;

    using detail::algebra::Scope<Space, T, dry_run>::slot;
    M slot(const RowWeights&, bool) const { return m; }
  };

  Vectors<Space, T>& vectors_;
  const A& a_;
  const M& m_;
  Operands operands_;
  Index first_row_;
};

}  // namespace statements
}  // namespace refrain
