#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include <refrain/refrain.hpp>

#include "backends.hpp"
#include "clock.hpp"
#include "setup.hpp"

namespace refrain::cli {

/// One solve of a System on a space. It turns the Method's words into types.
template <class Space>
class SolveOn {
 public:
  SolveOn(const Space& space, System& system, const Method& method, Watcher& watcher)
      : space_(space), system_(system), method_(method), watcher_(watcher) {}

  Outcome run() const {
#ifdef REFRAIN_HAS_CUDA
    if constexpr (detail::SpaceWith<Space, CudaMemory>) {
      if (method_.product == "cusparse") {
        const auto [a, entries] = Setup<Space>::cusparse_matrix(space_, system_);
        return precondition(a, entries);
      }
    }
#endif
    const auto a = Setup<Space>::matrix(space_, system_);
    return precondition(a, a);
  }

 private:
  using Vector = View<double*, typename Space::Memory>;

  /// The values in the space's memory. The host's are used where they lie.
  Vector placed(std::string_view label, std::vector<double>& values) const {
    if constexpr (Space::Memory::host_accessible)
      return {values.data(), values.size()};
    else
      return detail::upload<double>(space_, label, values);
  }

  template <class A, class Entries>
  Outcome precondition(const A& a, const Entries& entries) const {
    const auto with = [&](const auto& make) { return choose_solver(a, or_advise(make)); };
    if (method_.preconditioner == "jacobi") return with([&] { return Jacobi(space_, entries); });
    if (method_.preconditioner == "block-jacobi")
      return with([&] { return BlockJacobi(space_, entries); });
    if (method_.preconditioner == "chebyshev") return with([&] { return Chebyshev(space_, a); });
    return choose_solver(a, NoPreconditioner{});
  }

  template <class Make>
  auto or_advise(const Make& make) const {
    try {
      return make();
    } catch (const Error& error) {
      throw Error(std::string(error.what()) + (method_.preconditioner == "block-jacobi"
                                                   ? ": use --precond none"
                                                   : ": use --precond none, or try block-jacobi"));
    }
  }

  template <class A, class M>
  Outcome choose_solver(const A& a, const M& m) const {
    return method_.solver == "cg" ? solve(ConjugateGradient(space_, a, m))
                                  : solve(BiCGStab(space_, a, m));
  }

  template <class Solver>
  Outcome solve(Solver solver) const {
    return watch(solver.plan(), [&](const Vector& b, const Vector& x, const SolveOptions& options,
                                    const Monitor<SolveProgress>& monitor) {
      return solver.solve(b, x, options, monitor);
    });
  }

  using Solve = std::function<SolveResult(const Vector&, const Vector&, const SolveOptions&,
                                          const Monitor<SolveProgress>&)>;

  /// CG's last x is its best, in the matrix's own norm. BiCGStab's may be far from it, so a solve
  /// that is cut short or goes astray returns to the best that the watcher saw.
  Outcome watch(const Plan& plan, const Solve& solve) const {
    std::vector<double>& answer = Setup<Space>::x(system_);
    const Vector b = placed("b", Setup<Space>::b(system_)), x = placed("x", answer);
    const bool erratic = method_.solver == "bicgstab";
    const Vector best(space_, "best x", erratic ? x.size() : 0);
    double least = INFINITY;
    Monitor<SolveProgress> monitor;
    watcher_.attach(monitor, [&](const SolveProgress& progress) {
      if (erratic && progress.relative_residual < least) {
        least = progress.relative_residual;
        deep_copy(space_, best, x);
      }
      return progress.relative_residual;
    });

    const Clock::time_point ready = Clock::now();
    SolveResult result = solve(b, x, method_.options, monitor);
    const bool failed =
        result.status != SolveStatus::converged && result.status != SolveStatus::non_finite;
    const bool astray = failed && result.relative_residual > 100 * least;
    bool went_back = false;
    if (astray || (failed && result.status != SolveStatus::iteration_limit &&
                   result.relative_residual > least)) {
      const double other = solve(b, best, {.max_iterations = 0}, {}).relative_residual;
      went_back = other < result.relative_residual;
      if (went_back) {
        deep_copy(space_, x, best);
        result.relative_residual = other;
      }
    }
    const Clock::time_point solved = Clock::now();
    deep_copy(space_, View<double*, Host>(answer.data(), answer.size()), x);
    return {result,
            plan,
            seconds(ready - start_),
            seconds(solved - ready),
            went_back,
            astray && went_back};
  }

  Space space_;
  System& system_;
  const Method& method_;
  Watcher& watcher_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace refrain::cli
