#pragma once

#include <memory>
#include <utility>

#include <refrain/refrain.hpp>

#include "contender.hpp"

namespace refrain::perf {

template <ExecutionSpace Space, class Solver>
class RefrainContender final : public Contender {
 public:
  RefrainContender(const Space& space, Solver solver, const Problem& problem)
      : space_(space),
        b_(detail::upload<double>(space, "b", problem.b)),
        x_(space, "x", problem.a.rows),
        solver_(std::move(solver)),
        options_{.rtol = 0, .max_iterations = problem.iterations} {}

  void reset() override {
    deep_copy(space_, x_, 0.0);
    space_.fence();
  }
  Index solve() override { return solver_.solve(b_, x_, options_).iterations; }
  std::vector<double> answer() override { return detail::download(space_, x_); }

 private:
  Space space_;
  View<double*, typename Space::Memory> b_, x_;
  Solver solver_;
  SolveOptions options_;
};

template <ExecutionSpace Space, class Solver>
std::unique_ptr<Contender> refrain_on(const Space& space, Solver solver, const Problem& problem) {
  return std::make_unique<RefrainContender<Space, Solver>>(space, std::move(solver), problem);
}

template <ExecutionSpace Space>
std::unique_ptr<Contender> refrain_on(const Space& space, const Problem& problem) {
  return refrain_on(space, ConjugateGradient(space, to_csr_view(space, problem.a)), problem);
}

}  // namespace refrain::perf
