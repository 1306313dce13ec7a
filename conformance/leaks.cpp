#include <malloc.h>

#include "graph_support.hpp"

#if defined(REFRAIN_HAS_CUDA) && defined(__CUDACC__)
#include <cuda_runtime_api.h>
#endif

namespace {

struct Usage {
  Index host = 0, device = 0;
};

template <class Space>
Usage bytes_in_use(const Space& space) {
  space.fence();
  const struct mallinfo2 heap = mallinfo2();
  Usage usage{.host = static_cast<Index>(heap.uordblks + heap.hblkhd)};
#if defined(REFRAIN_HAS_CUDA) && defined(__CUDACC__)
  if constexpr (rf::SpaceWith<Space, rf::CudaMemory>) {
    std::size_t free = 0, total = 0;
    REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
    usage.device = static_cast<Index>(total - free);
  }
#endif
  return usage;
}

}  // namespace

TEST_CASE_TEMPLATE("ten thousand cycles of record, launch and destroy leak nothing" *
                       doctest::test_suite("huge"),
                   Space, GRAPH_SPACES) {
  const Space space;
  const test::Pair<Space> kept(space);
  const test::Scalar<Space, int> count(space, "count");
  const auto cycle = [&] {
    const test::Pair<Space> fresh(space, 256);
    const rf::Recording step = rf::record(space, "a step with a long label", [&] {
      rf::concurrently(
          space, [&] { kept.add(1); },
          [&] { rf::native(space, "native", [fresh](const Space&) { fresh.add(1); }); });
    });
    rf::record(space, "loop", [&] {
      count.set(0);
      rf::run(space, count,
              rf::repeat_while(test::Below{1}, step, rf::update_step("count", test::Increment{})));
    }).launch();
    rf::StaticGraph graph(space);
    for (int call = 0; call < 2; ++call) graph([&] { step.launch(); });
  };
  constexpr int warm_up = 200, cycles = 10'000;
  for (int k = 0; k < warm_up; ++k) cycle();
  const Usage before = bytes_in_use(space);
  for (int k = 0; k < cycles; ++k) cycle();
  const Usage after = bytes_in_use(space);
  CHECK(kept.value() == 3 * (warm_up + cycles));
  // The smallest block that could leak is 32 bytes on the host, and the driver's pools are coarse.
  CHECK(after.host - before.host < 16 * cycles);
  CHECK(after.device - before.device <= 0);
}
