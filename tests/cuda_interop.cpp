// A user's own streams, memory, kernels and library calls.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <optional>

#include "graph_support.hpp"

using test::download, test::Pair;

namespace {

__global__ void triple(int* y) { y[threadIdx.x] *= 3; }

/// Takes long enough that work which failed to wait for it would come first.
__global__ void set_slowly(int* y, int value) {
  for (const long long start = clock64(); clock64() - start < 2'000'000;) {
  }
  y[threadIdx.x] = value;
}

void triple_on(cudaStream_t stream, int* y, unsigned threads = 3) {
  triple<<<1, threads, 0, stream>>>(y);
}

/// Queues y = 3 y + 1.
template <class Space>
void triple_and_add(const Pair<Space>& p) {
  rf::native(p.space, "triple", [y = p.y](const Space& on) { triple_on(on.stream(), y.data()); });
  p.add(1);
}

template <class Space>
void repeat(const Space& space, int times, const std::function<void()>& body) {
  const test::Scalar<Space, int> count(space, "count");
  rf::run(space, count,
          rf::repeat_while(test::Below{times}, rf::record(space, "body", body),
                           rf::update_step("count", test::Increment{})));
}

}  // namespace

TEST_CASE_TEMPLATE("an adopted stream orders the user's work and memory with the space's", Space,
                   CUDA_SPACES) {
  cudaStream_t stream = nullptr;
  bool created = false;
  SUBCASE("non-blocking") {
    created = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess;
  }
  SUBCASE("blocking") { created = cudaStreamCreate(&stream) == cudaSuccess; }
  SUBCASE("the default stream") { stream = nullptr; }
  SUBCASE("the thread's stream") { stream = cudaStreamPerThread; }
  int* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 3 * sizeof(int)) == cudaSuccess);

  std::optional<Pair<Space>> p(std::in_place, Space({.stream = stream}));
  CHECK(p->space.stream() == stream);
  p->y = {memory, 3};
  const auto step = [&] { triple_and_add(*p); };
  set_slowly<<<1, 3, 0, stream>>>(memory, 1);
  step();
  rf::record(p->space, "step", step).launch();
  rf::StaticGraph{p->space}(step);
  repeat(p->space, 2, step);
  triple_on(stream, memory);
  int last = 0;
  CHECK(cudaMemcpyAsync(&last, memory + 2, sizeof last, cudaMemcpyDefault, stream) == cudaSuccess);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
  CHECK(last == 3 * 364);

  // Neither is the space's to destroy, and the space may outlive them.
  if (created) CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  CHECK(cudaFree(memory) == cudaSuccess);
  p.reset();
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE_TEMPLATE("each GPU can be chosen, and the thread's current one stays", Space,
                   CUDA_SPACES) {
  int count = 0, current = -1;
  REQUIRE(cudaGetDeviceCount(&count) == cudaSuccess);
  for (int device = 0; device < count; ++device) {
    const Pair<Space> p(Space({.device = device}));
    CHECK(p.space.device() == device);
    repeat(p.space, 2, [&] { triple_and_add(p); });
    CHECK(p.value() == 4);
    cudaPointerAttributes attributes{};
    CHECK(cudaPointerGetAttributes(&attributes, p.y.data()) == cudaSuccess);
    CHECK(attributes.device == device);
    CHECK(cudaGetDevice(&current) == cudaSuccess);
    CHECK(current == 0);
  }
  const std::string range = "device must be between 0 and " + std::to_string(count - 1);
  CHECK_ERROR(Space({.device = count}), range);
  CHECK_ERROR(Space({.device = -1}), range + ", not -1");
}

TEST_CASE_TEMPLATE("the bare stream throws in a recording, and stays in order under StaticGraph",
                   Space, CUDA_SPACES) {
  const Pair<Space> p{Space{}};
  CHECK_ERROR(rf::record(p.space, "step", [&] { p.space.stream(); }), "use it inside native");
  rf::StaticGraph graph(p.space);
  graph([&] {
    p.add(1);
    cudaStream_t stream = p.space.stream();
    triple_on(stream, p.y.data());
    p.add(1);
    triple_on(stream, p.y.data());
  });
  CHECK(p.value() == 12);
  CHECK(graph.counters().direct == 1);
}

TEST_CASE_TEMPLATE("a cuBLAS handle that was bound once works in every kind of graph", Space,
                   CUDA_SPACES) {
  const Space space;
  const auto x = test::upload(space, std::vector{1.0, 2.0}),
             y = test::upload(space, std::vector(2, 0.0));
  cublasHandle_t blas = nullptr;
  REQUIRE(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS);
  REQUIRE(cublasSetStream(blas, space.stream()) == CUBLAS_STATUS_SUCCESS);
  const auto axpy = [&](double a) {
    rf::native(space, "axpy", [=](const Space&) {
      CHECK(cublasDaxpy(blas, 2, &a, x.data(), 1, y.data(), 1) == CUBLAS_STATUS_SUCCESS);
    });
  };
  rf::StaticGraph graph(space);
  for (int t = 0; t <= 4; ++t) graph([&] { axpy(t); });
  if (test::HasGraphs<Space>) CHECK(graph.counters().refreshed >= 3);
  repeat(space, 3, [&] { axpy(100); });
  CHECK(download(space, y) == std::vector{310.0, 620.0});
  CHECK(cublasDestroy(blas) == CUBLAS_STATUS_SUCCESS);
}

TEST_CASE_TEMPLATE("a View dropped in mid-capture is freed afterwards", Space, CUDA_SPACES) {
  const Pair<Space> p{Space{}};
  std::optional doomed = test::Vector<Space, int>(p.space, "doomed", 100);
  rf::record(p.space, "step", [&] {
    rf::native(p.space, "drop", [&](const Space&) { doomed.reset(); });
    p.add(1);
  }).launch();
  CHECK(p.value() == 1);
}

TEST_CASE_TEMPLATE("native may copy from its own captures, or from pinned memory", Space,
                   CUDA_SPACES) {
  const Pair<Space> p{Space{}};
  const auto copy_in = [&](const std::shared_ptr<int>& from) {
    rf::native(p.space, "copy in", [from, x = p.x](const Space& on) {
      cudaMemcpyAsync(x.data() + 2, from.get(), sizeof(int), cudaMemcpyDefault, on.stream());
    });
    p.add(1);
  };
  rf::StaticGraph graph(p.space);
  for (int t = 1; t <= 4; ++t) {
    set_slowly<<<1, 1, 0, p.space.stream()>>>(p.x.data(), 0);
    graph([&] { copy_in(std::make_shared<int>(t)); });
  }
  CHECK(p.value() == 10);
  CHECK(graph.counters().direct == 4);

  int* pinned = nullptr;
  REQUIRE(cudaMallocHost(&pinned, sizeof(int)) == cudaSuccess);
  const std::shared_ptr<int> hundred(pinned, cudaFreeHost);
  *hundred = 100;
  graph([&] { copy_in(hundred); });
  repeat(p.space, 2, [&] { copy_in(hundred), rf::deep_copy(p.space, p.x, p.y); });
  CHECK(p.value() == 310);
  CHECK(graph.counters().built == (test::HasGraphs<Space> ? 1 : 0));
}

TEST_SUITE_BEGIN("fails on purpose");

TEST_CASE_TEMPLATE("native work that allocates only at first is a graph later", Space,
                   rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  void* storage = nullptr;
  rf::StaticGraph graph(p.space);
  for (int call = 0; call < 4; ++call)
    graph([&] {
      rf::native(p.space, "lazy", [&](const Space&) {
        if (void* made = nullptr; storage == nullptr && cudaMalloc(&made, 8) == cudaSuccess)
          storage = made;
      });
      p.add(1);
    });
  CHECK(p.value() == 4);
  CHECK(graph.counters().direct == 1);
  CHECK(graph.counters().refreshed == 2);
  CHECK(cudaFree(storage) == cudaSuccess);
}

TEST_CASE_TEMPLATE("a bad launch in native throws with its label", Space, CUDA_SPACES) {
  const Pair<Space> p{Space{}};
  const auto bad = [&] {
    rf::native(p.space, "too wide",
               [&](const Space& on) { triple_on(on.stream(), p.y.data(), 5000); });
  };
  CHECK_ERROR(bad(), R"(native "too wide": )");
  CHECK_ERROR(rf::record(p.space, "step", bad).launch(), R"(native "too wide": )");
  CHECK_ERROR(rf::StaticGraph{p.space}(bad), R"(native "too wide": )");
  repeat(p.space, 2, [&] { p.add(1); });
  CHECK(p.value() == 2);
}

TEST_CASE_TEMPLATE("a CUDA call that spoils a capture throws with the remedy", Space,
                   rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  const auto waits = [&] {
    p.add(1);
    rf::native(p.space, "waits", [](const Space& on) { cudaStreamSynchronize(on.stream()); });
  };
  const std::string complaint = R"(native "waits": it waited, allocated or used the default)";
  CHECK_ERROR(rf::record(p.space, "step", waits), complaint);
  CHECK_ERROR(repeat(p.space, 2, waits), complaint);
  CHECK_ERROR(rf::record(p.space, "step", [&] { rf::concurrently(p.space, waits, waits); }),
              complaint);
  CHECK(p.value() == 0);

  // A StaticGraph can do without a graph.
  rf::StaticGraph graph(p.space);
  for (int call = 0; call < 3; ++call) graph(waits);
  CHECK(graph.counters().direct == 3);
  repeat(p.space, 2, [&] { p.add(10); });
  CHECK(p.value() == 23);
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE_TEMPLATE("work on an adopted default stream is not silently left out of a graph", Space,
                   rf::CudaGraph) {
  const Pair<Space> p(Space({.stream = nullptr}));
  const auto step = [&] {
    p.add(1);
    rf::native(p.space, "default", [&](const Space&) { triple_on(nullptr, p.y.data()); });
  };
  CHECK_ERROR(rf::record(p.space, "step", step), "only queue work on space.stream()");
  rf::StaticGraph graph(p.space);
  for (int call = 0; call < 2; ++call) graph(step);
  CHECK(p.value() == 12);
}

TEST_CASE_TEMPLATE("an allocation in a loop's body throws, and in a plain graph works", Space,
                   rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  const auto allocates = [&] {
    rf::native(p.space, "temporary", [](const Space& on) {
      void* memory = nullptr;
      if (cudaMallocAsync(&memory, 1024, on.stream()) == cudaSuccess)
        cudaFreeAsync(memory, on.stream());
    });
    p.add(1);
  };
  CHECK_ERROR(repeat(p.space, 2, allocates), R"(native "temporary": )");
  CHECK_ERROR(repeat(p.space, 2, allocates), "cublasSetWorkspace");
  rf::record(p.space, "step", allocates).launch();
  rf::StaticGraph graph(p.space);
  for (int call = 0; call < 3; ++call) graph(allocates);
  CHECK(p.value() == 4);
}

TEST_SUITE_END();
