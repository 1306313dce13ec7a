#pragma once

#include <memory>

#include <refrain/refrain.hpp>

#include "contender.hpp"

namespace refrain::perf {

template <ExecutionSpace Space, class A>
class RefrainContender final : public Contender {
 public:
  RefrainContender(const Space& space, const A& a, const Problem& problem)
      : space_(space),
        b_(detail::upload<double>(space, "b", problem.b)),
        x_(space, "x", problem.a.rows),
        cg_(space, a, {.rtol = 0, .max_iterations = problem.iterations}) {}

  void reset() override {
    deep_copy(space_, x_, 0.0);
    space_.fence();
  }
  Index solve() override { return cg_.solve(b_, x_).iterations; }
  std::vector<double> answer() override { return detail::download(space_, x_); }

 private:
  using Memory = typename Space::Memory;

  Space space_;
  View<double*, Memory> b_, x_;
  ConjugateGradient<Space, A> cg_;
};

template <ExecutionSpace Space, class A>
std::unique_ptr<Contender> refrain_on(const Space& space, const A& a, const Problem& problem) {
  return std::make_unique<RefrainContender<Space, A>>(space, a, problem);
}

template <ExecutionSpace Space>
std::unique_ptr<Contender> refrain_on(const Space& space, const Problem& problem) {
  return refrain_on(space, to_csr_view(space, problem.a), problem);
}

}  // namespace refrain::perf
