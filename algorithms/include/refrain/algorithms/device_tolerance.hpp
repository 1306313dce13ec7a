#pragma once

// A relative tolerance that is known only on the device, as in an inexact Newton method.

#include <concepts>

#include <refrain/core/floating_point.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail {

template <class F>
concept DeviceTolerance = requires(const F& rtol) {
  { rtol() } -> std::convertible_to<double>;
};

/// One that is not finite counts as negative, so that it is the least of the ranks'.
template <class Tolerance>
struct ReadTolerance {
  static constexpr Cost cost = Cost::light;
  Tolerance rtol;

  REFRAIN_FUNCTION void operator()(Index, double& least) const {
    const auto own = static_cast<double>(call_user(rtol));
    least = is_finite(own) ? own : -1;
  }
};

struct SetTolerance {
  template <class State>
  REFRAIN_FUNCTION void operator()(State& state, double rtol) const {
    state.stop.set_rtol(rtol);
  }
};

/// A step for any State that has a Convergence named `stop`.
template <class Tolerance>
auto take_tolerance(const Tolerance& rtol) {
  return reduce_step("tolerance", 1, Min<double>{}, ReadTolerance<Tolerance>{rtol}, SetTolerance{});
}

}  // namespace refrain::detail
