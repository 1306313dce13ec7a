#pragma once

// The steps and conditions that feed a Convergence, for any State that has one named `stop`.

#include <refrain/algorithms/convergence.hpp>
#include <refrain/algorithms/norm.hpp>
#include <refrain/algorithms/product_steps.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail {

template <Phase phase>
struct During {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.phase() == phase;
  }
};

struct Iterating {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.iterating();
  }
};

/// Neither finished nor paused.
struct Active {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.phase() == Phase::checking || state.stop.iterating();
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

/// r = b - A x and |r|
template <class In, class Out>
struct SubtractFromRhs {
  using Total = Norm;
  In b;
  Out r;

  template <class Row, class State>
  REFRAIN_FUNCTION void operator()(const Row& row, const State&, Norm& norm) const {
    const auto bi = b(row.index()), ri = bi - row.value();
    row.store(r, ri);
    norm.add(ri);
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
    const double ri = a.detail_residual(team, i, b(i), x);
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
    if (!state.stop.finished()) return;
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

/// Computes r = b - A x afresh, and from it finishes the solve or starts a run.
template <class Space, class A, class In, class Out>
auto check_true_residual(const Space& space, const A& a, const In& b, const Out& x, const Out& r) {
  if constexpr (LaysOutSteps<A> || requires(const typename Space::Team team) {
                  a.detail_residual(team, Index{}, b(0), x);
                }) {
    const auto rows = [&]<class Part>(const Part& part) {
      return reduce_step("true residual", SmallTeams{part.rows(), part.lanes()}, Sum<Norm>{},
                         AccurateResidual<Part, In, Out>{part, b, x, r}, CheckResidualNorm{});
    };
    if constexpr (LaysOutSteps<A>)
      return a.residual_steps(x, rows);
    else
      return rows(a);
  } else {
    return multiply(space, "true residual", a, x, r, SubtractFromRhs<In, Out>{b, r},
                    CheckResidualNorm{});
  }
}

/// A whole solve, or a slice of it. `start` begins a run from the true residual in r, and `run`
/// iterates until a check or a pause is due, leaving x up to date. If b is zero then so is x.
template <class Space, class A, class In, class Out, class Start, class... Run>
auto until_converged(const Space& space, const A& a, const In& b, const Out& x, const Out& r,
                     const Start& start, const Run&... run) {
  // clang-format off
  return sequence(
      run_if(During<Phase::fresh>{},
          reduce_step("norm of b", b.size(), Sum<Norm>{}, AddToNorm<In>{b}, KeepRhsNorm{}),
          run_if(RhsIsZero{}, for_step("clear x", x.size(), Clear<Out>{x}))),
      repeat_while(Active{},
          run_if(During<Phase::checking>{},
              check_true_residual(space, a, b, x, r),
              run_if(During<Phase::running>{}, start)),
          run...));
  // clang-format on
}

}  // namespace refrain::detail
