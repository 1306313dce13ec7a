#pragma once

#include "systems.hpp"

namespace test {

struct StepClock {
  Index steps = 0;
  /// The largest error of any step's solution.
  double error = 0;

  REFRAIN_FUNCTION double shift() const { return steps % 2 == 0 ? 0 : 10; }
  REFRAIN_FUNCTION double solution() const { return static_cast<double>(1 + steps % 7); }
};

/// A time-stepping code in which features meet: each step has temporary Views, new values for the
/// matrix and its multigrid, and a solve whose answer is known.
template <class Space>
struct ImplicitSteps {
  using Memory = typename Space::Memory;
  using Values = Vector<Space, double>;

  ImplicitSteps(const Space& on, const rf::HostMatrix& matrix)
      : space(on), laplacian(upload(on, matrix.values)), a(on, matrix) {}

  /// Queues the solve of the step that the clock shows.
  void solve() {
    const Values values(space, "values", a.nonzeros()), b(space, "b", a.rows());
    rf::parallel_for(space, "assemble", values.size(), Assemble{laplacian, values, x, clock});
    a.update(space, values);
    m.update(space, a);
    a.apply(space, x, b);
    rf::deep_copy(space, x, 0.0);
    cg.enqueue(b, x);
  }

  /// Measures the error, and advances the clock.
  auto check() const {
    return rf::reduce_step("check", a.rows(), rf::Max<double>{}, Error{x}, Advance{});
  }

  /// Runs until the clock shows `steps`, with the loop on the space.
  void run_until(Index steps) {
    const rf::Recording step = rf::record(space, "solve", [&] { solve(); });
    rf::run(space, clock, rf::repeat_while(Before{steps}, step, check()));
  }

  struct Assemble {
    Values laplacian, values, solution;
    rf::Scalar<StepClock, Memory> clock;
    REFRAIN_FUNCTION void operator()(Index k) const {
      values(k) = laplacian(k) + (laplacian(k) > 0 ? clock().shift() : 0);
      if (k < solution.size()) solution(k) = clock().solution();
    }
  };
  struct Error {
    Values x;
    REFRAIN_FUNCTION void operator()(Index i, const StepClock& now, double& most) const {
      most = rf::Max<double>::join(most, std::fabs(x(i) - now.solution()));
    }
  };
  struct Advance {
    REFRAIN_FUNCTION void operator()(StepClock& now, double error) const {
      now = {now.steps + 1, rf::Max<double>::join(now.error, error)};
    }
  };
  struct Before {
    Index steps;
    REFRAIN_FUNCTION bool operator()(const StepClock& now) const { return now.steps < steps; }
  };

  Space space;
  Values laplacian;
  rf::SparseMatrix<double, Memory> a;
  rf::Multigrid<double, Memory> m{space, a};
  decltype(rf::ConjugateGradient(space, a, m)) cg{space, a, m};
  Values x{space, "x", a.rows()};
  rf::Scalar<StepClock, Memory> clock{space, "clock", {}};
};

/// The residual of 1e-8, times the solution and the condition number of a grid of 30 x 30.
inline constexpr double step_tolerance = 1e-8 * 7 * 400;

}  // namespace test
