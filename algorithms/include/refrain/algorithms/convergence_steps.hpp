#pragma once

// The loop around a method, for any State that has a Convergence named `stop`.

#include <refrain/algorithms/convergence.hpp>
#include <refrain/algorithms/residual_steps.hpp>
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

struct Surveying {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.surveying();
  }
};

/// What the first check needs to know of the operator.
template <class Space, class A, class Vectors>
auto find_scales([[maybe_unused]] const Space& space, [[maybe_unused]] const A& a,
                 [[maybe_unused]] const Vectors& v) {
  if constexpr (is_probed<A>)
    return run_if(Surveying{}, a.probe_steps(space, v.r, v.true_r));
  else
    return sequence();
}

struct ExchangeDue {
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return state.stop.exchange() != Exchange::none;
  }
};

template <class X, class Kept>
struct ExchangeRow {
  static constexpr Cost cost = Cost::light;
  X x;
  Kept kept;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State& state) const {
    (*this)(i, state.stop.exchange());
  }
  REFRAIN_FUNCTION void operator()(Index i, Exchange exchange = Exchange::swap) const {
    const auto xi = x(i);
    if (exchange != Exchange::keep) x(i) = exchange == Exchange::swap ? kept(i) : 0;
    kept(i) = xi;
  }
};

/// A whole solve, or a slice of it. `start` begins a run from the true residual, or readies the
/// last one to resume. `run` iterates until a check or a pause is due, and leaves x up to date.
template <class Space, class A, class M, class Vectors, class Start, class... Run>
auto until_converged(const Space& space, const A& a, const M& m, const Vectors& v,
                     const Start& start, const Run&... run) {
  const ExchangeRow<decltype(v.x), decltype(v.kept)> exchange{v.x, v.kept};
  // clang-format off
  return sequence(find_scales(space, a, v), repeat_while(Active{},
      run_if(During<Phase::checking>{},
          check_true_residual(space, a, m, v),
          run_if(ExchangeDue{}, for_step("keep best", v.x.size(), exchange)),
          run_if(During<Phase::running>{}, start)),
      run...));
  // clang-format on
}

}  // namespace refrain::detail
