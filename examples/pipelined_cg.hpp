#pragma once

// A method that the library lacks: pipelined CG, after Ghysels and Vanroose (2014). It carries the
// products of r and p along by recurrences, and so needs one reduction an iteration and not two.

#include <refrain/refrain.hpp>

namespace pipelined {

namespace rf = refrain;

struct PipelinedCg {
  static constexpr std::string_view name = "PipelinedCg", label = "pipelined cg";
  static constexpr rf::Matrices matrices = rf::Matrices::positive_definite;

  struct State : rf::Convergence {
    double alpha = 0, beta = 0, gamma = 0;

    REFRAIN_FUNCTION void begin(double ru, double vu) {
      beta = 0;
      take(ru, vu);
    }
    REFRAIN_FUNCTION void advance(double rr, double ru, double vu) {
      count(rr);
      beta = ru / gamma;
      take(ru, vu - beta * ru / alpha);
    }
    REFRAIN_FUNCTION void take(double ru, double curvature) {
      gamma = ru;
      alpha = ru / curvature;
      if (!(curvature > 0 && rf::is_finite(alpha))) break_down();
    }
  };

  template <class System>
  static rf::Step auto program(const System& system) {
    using namespace rf::statements;
    const auto& [a, m, x, r, w] = system.names();
    const Vector<0> u;   // M r
    const Vector<1> v;   // A u
    const Vector<2> mv;  // M v
    const Vector<3> p;   // the search direction
    const Vector<4> s;   // A p
    const Vector<5> q;   // M s
    const Vector<6> z;   // A q
    const Number<&State::alpha> alpha;
    const Number<&State::beta> beta;

    // clang-format off
    return system.until_converged(mv,
        rf::run_if(starting, system.steps("start",
            r = scale * mv, p = 0, s = 0, q = 0, z = 0,
            u = m * r,
            v = a * u,
            call<&State::begin>(dot(r, u), dot(v, u)))),
        rf::repeat_while(iterating, system.steps("pipelined cg",
            mv = m * v,
            z = a * mv + beta * z,
            q = mv + beta * q,
            s = v + beta * s,
            p = u + beta * p,
            x += alpha * p,
            r -= alpha * s,
            u -= alpha * q,
            v -= alpha * z,
            call<&State::advance>(dot(r, r), dot(r, u), dot(v, u)))));
    // clang-format on
  }
};

}  // namespace pipelined
