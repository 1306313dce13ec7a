#pragma once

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

  Outcome watch(const Plan& plan, const Solve& solve) const {
    std::vector<double>& answer = Setup<Space>::x(system_);
    const Vector b = placed("b", Setup<Space>::b(system_)), x = placed("x", answer);
    Monitor<SolveProgress> monitor;
    watcher_.attach(monitor, [](const SolveProgress& now) { return now.relative_residual; });

    const Clock::time_point ready = Clock::now();
    const SolveResult result = solve(b, x, method_.options, monitor);
    const Clock::time_point solved = Clock::now();
    deep_copy(space_, View<double*, Host>(answer.data(), answer.size()), x);
    return {result, plan, seconds(ready - start_), seconds(solved - ready)};
  }

  Space space_;
  System& system_;
  const Method& method_;
  Watcher& watcher_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace refrain::cli
