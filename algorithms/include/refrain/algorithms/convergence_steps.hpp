#pragma once

// The steps and conditions that feed a Convergence, for any State that has one named `stop`.

#include <refrain/algorithms/convergence.hpp>
#include <refrain/algorithms/norm.hpp>
#include <refrain/algorithms/operator_steps.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail {

struct Unfinished {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.unfinished();
  }
};

struct Iterating {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.iterating();
  }
};

struct RhsIsZero {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.rhs_is_zero();
  }
};

struct KeepRhsNorm {
  template <class State>
  REFRAIN_FUNCTION void operator()(State& state, const Norm& norm) const {
    state.stop.set_rhs_norm(norm.value());
  }
};

struct CheckResidualNorm {
  template <class State>
  REFRAIN_FUNCTION void operator()(State& state, const Norm& norm) const {
    state.stop.check(norm.value());
  }
};

/// |v|
template <class In>
struct AddToNorm {
  In v;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State&, Norm& norm) const {
    norm.add(v(i));
  }
};

/// v = 0
template <class Out>
struct Clear {
  Out v;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State&) const {
    v(i) = 0;
  }
};

/// r = b - A x and |r|, given the entries of A x.
template <class In, class Out>
struct SubtractFromRhs {
  using Total = Norm;
  In b;
  Out r;

  REFRAIN_FUNCTION void operator()(Index i, typename Out::value_type row, Norm& norm) const {
    r(i) = b(i) - row;
    norm.add(r(i));
  }
};

/// r = b - A x and |r|, from an operator that can subtract without cancellation.
template <class A, class In, class Out>
struct AccurateResidual {
  A a;
  In b;
  Out x, r;

  template <class Team, class State>
  REFRAIN_FUNCTION void operator()(const Team& team, const State&, Norm& norm) const {
    const Index i = team.index();
    const double ri = a.residual(team, i, b(i), x);
    if (team.lane() == 0) r(i) = static_cast<typename Out::value_type>(ri);
    norm.add(ri);
  }
};

/// Adds a finished solve to the report.
template <class Report>
struct AddToReport {
  Report report;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index, const State& state) const {
    SolveReport totals = report();
    totals.last = state.stop.result();
    if (totals.last.status != SolveStatus::converged && totals.failures++ == 0) {
      totals.first_failure = totals.last;
      totals.first_failure_index = totals.solves;
    }
    totals.iterations += totals.last.iterations;
    ++totals.solves;
    report() = totals;
  }
};

/// Measures b. If it is zero then so is x, whatever the guess.
template <class In, class Out>
auto measure_rhs(const In& b, const Out& x) {
  return sequence(reduce_step("norm of b", b.size(), Sum<Norm>{}, AddToNorm<In>{b}, KeepRhsNorm{}),
                  run_if(RhsIsZero{}, for_step("clear x", x.size(), Clear<Out>{x})));
}

/// Computes r = b - A x afresh, and from it finishes the solve or starts a run.
template <class Space, class A, class In, class Out>
auto check_true_residual(const Space& space, const A& a, const In& b, const Out& x, const Out& r) {
  if constexpr (requires(const typename Space::Team team) { a.residual(team, Index{}, b(0), x); })
    return reduce_step("true residual", SmallTeams{a.rows(), a.lanes()}, Sum<Norm>{},
                       AccurateResidual<A, In, Out>{a, b, x, r}, CheckResidualNorm{});
  else
    return multiply(space, "true residual", a, x, r, SubtractFromRhs<In, Out>{b, r},
                    CheckResidualNorm{});
}

}  // namespace refrain::detail
