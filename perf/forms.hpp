#pragma once

// The ways to run one program on a GPU.

#include <string>

#include <refrain/refrain.hpp>

#include "race.hpp"
#include "timing.hpp"

namespace refrain::perf {

/// Cuda without its lowering: a `parallel_for` for each step, and a wait for each reduction.
struct HostDriven : Cuda {
  void launch_program() = delete;
};

/// Calls `visit(column, space)` for each lowering.
template <class Visit>
void each_lowering(const Visit& visit) {
  visit("`Cuda`", Cuda{});
  visit("`graph`", CudaGraph({.lowering = Lowering::graph}));
  visit("`fused`", CudaGraph({.lowering = Lowering::fused}));
  visit("`automatic`", CudaGraph{});
}

struct AddEntries {
  View<const double*, CudaMemory> values;
  REFRAIN_FUNCTION void operator()(Index i, double& sum) const {
    sum += static_cast<double>(1 + i % 7) * values(i);
  }
};

/// Times a program of `passes` from the host and in each lowering. `reset(space)` comes before each
/// run, and all must leave the same `result`.
template <class State, class Program, class Reset, class Result>
void compare_forms(const std::string& row, double seconds, int passes, const State& first,
                   const Program& program, const Reset& reset, const Result& result) {
  const AddEntries add{{result.data(), result.size()}};
  double expected = 0;
  const auto time = [&](const std::string& column, const auto& space) {
    const Scalar<State, CudaMemory> state(space, "state");
    const auto prepare = [&] {
      reset(space);
      state.set(first);
      space.fence();
    };
    const auto work = [&] {
      run(space, state, program);
      space.fence();
    };
    report("programs", row, column, median_microseconds(seconds, prepare, work) / passes);
    if (column == "`automatic`") {
      const Plan chosen = plan(space, state, program);
      report("programs", row, "which is", chosen.lowering);
      report("program plans", row, "because", chosen.reason);
    }
    double sum = 0;
    parallel_reduce(space, "checksum", result.size(), add, sum);
    if (expected == 0) expected = sum;
    check_same(row + ", " + column, sum, expected);
  };
  time("host loop", HostDriven{});
  each_lowering(time);
}

}  // namespace refrain::perf
