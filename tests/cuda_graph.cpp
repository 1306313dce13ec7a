#include "program_shapes.hpp"

using rf::Lowering;
using test::OuterGoesOn;

namespace {

struct PlainLoop {
  template <class Playground>
  auto operator()(const Playground& p) const {
    return rf::repeat_while(OuterGoesOn{}, p.count(), p.fold(), p.mix());
  }
};

rf::Plan plan_for(const rf::CudaGraph& space, Index n) {
  const test::Playground<rf::CudaGraph> p(space, n, 1);
  return rf::plan(space, p.state, PlainLoop{}(p));
}

/// What a program that is not fused becomes.
std::string unfused(const rf::CudaGraph& space) {
  return space.queue().capabilities().conditional_nodes ? "graph" : "stream";
}

/// Keeps more values alive than a thread of a full block has registers.
struct Hungry {
  test::Vector<rf::CudaGraph, test::Word> a;

  REFRAIN_FUNCTION void operator()(Index i, const test::State& s) const {
    constexpr int count = 60;
    test::Word live[count];
    for (int k = 0; k < count; ++k) live[k] = a(i) * (s.hash + static_cast<test::Word>(k));
    for (int round = 0; round < s.passes; ++round)
      for (int k = 0; k < count; ++k) live[k] += live[(k + 1) % count] * live[(k + 7) % count];
    for (const test::Word value : live) a(i) += value;
  }
};

struct Wide {
  test::Word words[100];

  REFRAIN_FUNCTION friend Wide operator+(Wide a, const Wide& b) {
    for (int k = 0; k < 100; ++k) a.words[k] += b.words[k];
    return a;
  }
};

struct FillWide {
  REFRAIN_FUNCTION void operator()(Index i, const test::State&, Wide& sum) const {
    ++sum.words[i % 100];
  }
  REFRAIN_FUNCTION void operator()(test::State& s, const Wide& sum) const {
    s.hash = sum.words[99];
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a forced lowering is the one used", Space, rf::CudaGraph) {
  const Space fused({.lowering = Lowering::fused}), graph({.lowering = Lowering::graph});
  CHECK(plan_for(graph, 100).lowering == unfused(graph));
  CHECK(plan_for(fused, 100).reason.find("one block") != std::string::npos);
  CHECK(plan_for(fused, 100'000).reason.find("a grid") != std::string::npos);
  test::check_against_default(fused, PlainLoop{});
}

TEST_CASE_TEMPLATE("a recording as a step makes a forced fusion throw", Space, rf::CudaGraph) {
  const Space space({.lowering = Lowering::fused});
  const test::Playground<Space> p(space, 10, 2);
  const auto program = rf::repeat_while(OuterGoesOn{}, p.count(), rf::record(space, "step", [] {}));
  const std::string obstacle = "cannot be fused, as one of its steps is a recording";
  CHECK_ERROR(rf::run(space, p.state, program), obstacle);
  CHECK_ERROR(rf::record(space, "outer", [&] { rf::run(space, p.state, program); }), obstacle);
  rf::run(space, p.state, PlainLoop{}(p));
  CHECK(p.state.get().outer == 2);
}

TEST_CASE_TEMPLATE("a GPU that lacks a capability falls back, with the same result", Space,
                   rf::CudaGraph) {
  const Space space(typename Space::Options{});
  rf::detail::cuda::Capabilities& device = space.queue().capabilities();
  SUBCASE("no clusters") {
    device.clusters = false;
    CHECK(plan_for(space, 2001).reason.find("a grid") != std::string::npos);
  }
  SUBCASE("no cooperative launch") {
    device.cooperative_launch = false;
    CHECK(plan_for(space, 100'000).lowering == unfused(space));
  }
  SUBCASE("a time limit") {
    device.kernel_time_limit = true;
    CHECK(plan_for(space, 100).lowering == unfused(space));
  }
  test::check_against_default(space, PlainLoop{});
}

TEST_CASE_TEMPLATE("without conditional nodes the host drives the graph's kernels", Space,
                   rf::CudaGraph) {
  const Space space({.lowering = Lowering::graph});
  space.queue().capabilities().conditional_nodes = false;
  CHECK(plan_for(space, 100).lowering == "stream");
  test::check_against_default(space, PlainLoop{});
}

TEST_CASE_TEMPLATE("a refusal in mid-capture leaves the queue working", Space, rf::CudaGraph) {
  const Space space({.lowering = Lowering::fused});
  space.queue().capabilities().shared_by_mps = true;
  space.queue().capabilities().conditional_nodes = true;
  const test::Playground<Space> p(space, 100'000, 2);
  const rf::Recording inner =
      rf::record(space, "inner", [&] { rf::run(space, p.state, PlainLoop{}(p)); });
  const test::Scalar<Space, test::State> outer(space, "outer", {.passes = 1});
  const auto loop = rf::repeat_while(OuterGoesOn{}, p.count(), inner);
  CHECK_ERROR(rf::detail::cuda::launch_chosen(space.queue(), Lowering::graph, outer.data(),
                                              rf::sequence(loop)),
              "under MPS");
  inner.launch();
  CHECK(p.state.get().outer == 2);
}

TEST_CASE_TEMPLATE("a register-hungry body and a wide reduction still run", Space, rf::CudaGraph) {
  const Space space;
  test::check_against_default(space, [](const auto& p) {
    return rf::repeat_while(OuterGoesOn{}, rf::for_step("hungry", p.n, Hungry{p.a}), p.count());
  });
  const test::Scalar<Space, test::State> state(space, "state");
  const auto wide = rf::reduce_step("wide", 1000, rf::Sum<Wide>{}, FillWide{}, FillWide{});
  CHECK(rf::plan(space, state, wide).lowering == unfused(space));
  rf::run(space, state, wide);
  CHECK(state.get().hash == 10);
}

TEST_CASE_TEMPLATE("a Cuda program in a CudaGraph recording is driven from the host", Space,
                   rf::CudaGraph) {
  const Space space;
  const test::Playground<rf::Cuda> p(rf::Cuda{}, 100, 3);
  const rf::Recording mixed = rf::record(space, "mixed", [&] {
    p.state.set({.passes = 3});
    rf::run(p.space, p.state, PlainLoop{}(p));
  });
  const test::Scalar<Space, test::State> outer(space, "outer", {.passes = 2});
  const auto loop = rf::repeat_while(OuterGoesOn{}, p.count(), mixed);
  CHECK(rf::plan(space, outer, loop).lowering == "stream");
  rf::run(space, outer, loop);
  CHECK(outer.get().outer == 2);
  CHECK(p.state.get().outer == 3);
}
