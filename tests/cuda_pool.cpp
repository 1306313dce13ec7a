// The pool of device memory: what it uses again, what it may not, and what it gives back.

#include <cuda_runtime.h>

#include "graph_support.hpp"

namespace pool {

using Ints = rf::View<int*, rf::CudaMemory>;

/// Fills a View, after keeping its stream busy for some milliseconds.
struct FillLate {
  Ints x;
  REFRAIN_FUNCTION void operator()(Index i) const {
#ifdef __CUDA_ARCH__
    for (const long long start = clock64(); clock64() - start < 20'000'000;) {
    }
#endif
    x(i) = 7;
  }
};

/// A user's own kernel, which is handed its Views whole.
template <class Body>
__global__ void own_kernel(Body body) {
  body(threadIdx.x);
}

struct Fill {
  Ints x;
  REFRAIN_FUNCTION void operator()(Index i) const { x(i) = 3; }
};

/// Leaves the pool a block, which work that is still running will fill with sevens.
template <class Space>
const int* drop_busy_block(const Space& space) {
  const Ints dropped(space, "dropped", 100);
  rf::parallel_for(space, "fill", 100, FillLate{dropped});
  return rf::detail::ViewAccess::address(dropped);
}

}  // namespace pool

TEST_CASE_TEMPLATE("a block that is used again is zeros to its queue, to others and to CUDA", Space,
                   CUDA_SPACES) {
  const Space space(typename Space::Options{}), other(typename Space::Options{});
  const int* const block = pool::drop_busy_block(space);
  const pool::Ints again(space, "again", 100);
  REQUIRE(rf::detail::ViewAccess::address(again) == block);
  std::vector<int> seen(100, -1);
  SUBCASE("its queue") { seen = test::download(space, again); }
  SUBCASE("another queue") {
    rf::deep_copy(other, again, 3);
    other.fence();
    seen = test::download(space, again);
    for (int& entry : seen) entry -= 3;
  }
  SUBCASE("a stream of the caller's") {
    const pool::Ints::value_type* const exposed = again.data();
    cudaStream_t stream = nullptr;
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    CHECK(cudaStreamQuery(space.queue().own_stream()) == cudaSuccess);
    cudaMemcpyAsync(seen.data(), exposed, 100 * sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
  }
  CHECK(seen == std::vector(100, 0));
}

TEST_CASE_TEMPLATE("a block that another queue is still writing is not used again", Space,
                   CUDA_SPACES) {
  const Space space(typename Space::Options{}), other(typename Space::Options{});
  rf::parallel_for(other, "fill", 100, pool::FillLate{pool::Ints(space, "lent", 100)});
  const pool::Ints next(space, "next", 100);
  other.fence();
  CHECK(test::download(space, next) == std::vector(100, 0));
}

TEST_CASE_TEMPLATE("the pool keeps in order with a kernel on a stream that it cannot know", Space,
                   CUDA_SPACES) {
  const Space space(typename Space::Options{});
  const rf::detail::cuda::OwnedStream foreign = space.queue().make_stream(cudaStreamNonBlocking);
  // A kernel's first launch loads it, which waits for the GPU, so only the second pass can race.
  for (int pass = 0; pass < 2; ++pass) {
    pool::own_kernel<<<1, 100, 0, foreign.get()>>>(pool::FillLate{pool::Ints(space, "lent", 100)});
    const pool::Ints next(space, "next", 100);
    cudaStreamSynchronize(foreign.get());
    CHECK(test::download(space, next) == std::vector(100, 0));

    const int* const block = pool::drop_busy_block(space);
    const pool::Ints again(space, "again", 100);
    REQUIRE(rf::detail::ViewAccess::address(again) == block);
    pool::own_kernel<<<1, 100, 0, foreign.get()>>>(pool::Fill{again});
    cudaStreamSynchronize(foreign.get());
    CHECK(test::download(space, again) == std::vector(100, 3));
  }
}

TEST_CASE_TEMPLATE("the pool holds little, and gives that up for a View that needs it" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  using Bytes = rf::View<char*, rf::CudaMemory>;
  constexpr Index block = Index{128} << 20;
  const Space space(typename Space::Options{});
  const auto free_bytes = [] {
    std::size_t free = 0, total = 0;
    REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
    return static_cast<Index>(free);
  };
  const Index before = free_bytes();
  {
    std::vector<Bytes> many;
    while (std::ssize(many) < before / 8 / block) many.emplace_back(space, "many", block);
  }
  CHECK(before - free_bytes() <=
        static_cast<Index>(space.queue().capabilities().memory_bytes / 128));
  CHECK(Bytes(space, "nearly all", before - block).size() == before - block);
}
