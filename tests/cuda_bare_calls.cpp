// CUDA calls that a body makes behind the space's back, and other threads' use of the default
// stream.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <atomic>
#include <future>
#include <thread>

#include "graph_support.hpp"
#include "usage.hpp"

using test::Pair;

namespace {

__global__ void double_three(int* y) { y[threadIdx.x] *= 2; }

/// Work that spins for as long as the host says.
struct Held {
  const int* go;
  REFRAIN_FUNCTION void operator()(int& passes) const {
    passes = *static_cast<const volatile int*>(go) != 0 ? 2 : 0;
  }
};

struct ReadOnly {
  int* to;
  const int* from;
  template <class... State>
  REFRAIN_FUNCTION void operator()([[maybe_unused]] Index i, const State&...) const {
#ifdef __CUDA_ARCH__
    to[i] = __ldg(from) + 1;
#endif
  }
};

int last_by_memcpy(const rf::View<int*, rf::CudaMemory>& view) {
  int value = 0;
  cudaMemcpy(&value, view.data() + view.size() - 1, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

/// A call through CUDA's driver, as cuFFT makes, which its runtime never sees.
void zero_by_driver(const rf::View<int*, rf::CudaMemory>& view, cudaStream_t stream) {
  using Memset = int (*)(int*, unsigned, std::size_t, cudaStream_t);
  static const auto memset_words =
      reinterpret_cast<Memset>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemsetD32Async"));
  CHECK(memset_words(view.data(), 0, view.size(), stream) == 0);
}

constexpr const char* outside_native =
    "the body called CUDA, or a library that does, outside native";

}  // namespace

TEST_CASE_TEMPLATE("a call on the default stream follows the space's work", Space, CUDA_SPACES) {
  for (const Space& space : {Space{}, Space(typename Space::Options{})}) {
    const Pair<Space> p(space, 1 << 24);
    for (int k = 1; k <= 20; ++k) {
      p.add(1);
      CHECK(last_by_memcpy(p.y) == k);
    }
  }
}

TEST_CASE_TEMPLATE("the library's own calls in a body are not taken for bare ones", Space,
                   CUDA_SPACES) {
  const Pair<Space> p{Space{}};
  const auto body = [&] {
    p.add(1);
    CHECK(Space::available());
    const Space passing(typename Space::Options{});
    p.add(1);
  };
  rf::record(p.space, "step", body).launch();
  rf::StaticGraph{p.space}(body);
  CHECK(p.value() == 4);
}

TEST_CASE_TEMPLATE("another thread's use of the default stream works beside graphs", Space,
                   rf::CudaGraph) {
  const Pair<Space> p(Space({.lowering = rf::Lowering::graph})), other{Space{}};
  const test::Scalar<Space, int> count(p.space, "count");
  std::atomic<bool> done = false;
  auto copier = std::async(std::launch::async, [&] {
    int failures = 0, value = 0;
    // Without a pause it keeps compute-sanitizer's lock from the other thread.
    for (; !done; std::this_thread::sleep_for(std::chrono::microseconds(20)))
      failures +=
          cudaMemcpy(&value, other.x.data(), sizeof value, cudaMemcpyDefault) != cudaSuccess;
    return failures;
  });
  rf::StaticGraph graph(p.space);
  for (int k = 0; k < 100; ++k) {
    rf::record(p.space, "step", [&] { p.add(1); }).launch();
    graph([&] { p.add(k); });
    rf::run(p.space, count,
            rf::repeat_while(test::Below{k}, rf::update_step("count", test::Increment{})));
  }
  done = true;
  CHECK(copier.get() == 0);
  CHECK(p.value() == 100 + 4950);
  CHECK(count.get() == 99);
}

TEST_CASE_TEMPLATE("run returns while its loop goes on", Space, rf::CudaGraph) {
  int* go = nullptr;
  REQUIRE(cudaMallocHost(&go, sizeof *go) == cudaSuccess);
  for (const rf::Lowering lowering : {rf::Lowering::graph, rf::Lowering::fused}) {
    const Space space({.lowering = lowering});
    const test::Scalar<Space, int> passes(space, "passes");
    const auto loop = rf::repeat_while(test::Below{2}, rf::update_step("spin", Held{go}));
    if (rf::plan(space, passes, loop).host_driven) continue;
    *go = 0;
    auto queued = std::async(std::launch::async, [&] { rf::run(space, passes, loop); });
    CHECK(queued.wait_for(std::chrono::seconds(5)) == std::future_status::ready);
    *go = 1;
    queued.get();
    CHECK(passes.get() == 2);
  }
  CHECK(cudaFreeHost(go) == cudaSuccess);
}

TEST_CASE_TEMPLATE("a read-only load sees what the kernel or step before it wrote", Space,
                   CUDA_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const Index n : {1000, 10'000, 100'000}) {
    const test::Vector<Space, int> a(space, "a", n), b(space, "b", n);
    const test::Scalar<Space, int> passes(space, "passes");
    const ReadOnly there{b.data(), a.data()}, back{a.data(), b.data()};
    const auto launches = [&] {
      for (int pass = 0; pass < 20; ++pass)
        rf::parallel_for(space, "there", n, there), rf::parallel_for(space, "back", n, back);
    };
    launches();
    rf::record(space, "all", launches).launch();
    rf::run(space, passes,
            rf::repeat_while(test::Below{20}, rf::for_step("there", n, there),
                             rf::for_step("back", n, back),
                             rf::update_step("count", test::Increment{})));
    CHECK(test::download(space, a) == std::vector<int>(n, 120));
  }
}

TEST_SUITE_BEGIN("fails on purpose");

TEST_CASE_TEMPLATE("a bare call in a body is in order, or an error", Space, CUDA_SPACES) {
  const Pair<Space> p{Space(typename Space::Options{})};
  cudaStream_t stream = p.space.stream(), third = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking) == cudaSuccess);
  cublasHandle_t blas = nullptr;
  REQUIRE(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS);
  const test::Vector<Space, float> floats(p.space, "floats", 3);
  const float two = 2;
  void* temporary = nullptr;
  REQUIRE(cudaMalloc(&temporary, 8) == cudaSuccess);
  std::vector<std::function<void()>> calls{[&] { double_three<<<1, 3, 0, stream>>>(p.x.data()); },
                                           [&] { double_three<<<1, 3, 0, third>>>(p.x.data()); },
                                           [&] { cublasSscal(blas, 3, &two, floats.data(), 1); },
                                           [&] { last_by_memcpy(p.y); },
                                           [&] { cudaDeviceSynchronize(); },
                                           [&] { cudaFree(std::exchange(temporary, nullptr)); }};
  if (test::HasGraphs<Space>) calls.emplace_back([&] { zero_by_driver(p.x, stream); });

  for (const std::function<void()>& call : calls) {
    CAPTURE(&call - calls.data());
    const auto body = [&] { p.add(1), call(); };
    const auto after_native = [&] {
      rf::native(p.space, "add", [&](const Space&) { p.add(1); });
      body();
    };
    CHECK_ERROR(rf::record(p.space, "step", body), outside_native);
    if (test::HasGraphs<Space>) {
      CHECK_ERROR(rf::StaticGraph{p.space}(body), outside_native);
      CHECK_ERROR(rf::StaticGraph{p.space}(after_native), outside_native);
    }
    cudaGetLastError();
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(p.value() == 0);
  }

  // While nothing is held back, it is in order.
  rf::deep_copy(p.space, p.x, 1);
  rf::StaticGraph graph(p.space);
  for (int k = 0; k < 5; ++k)
    graph([&] {
      double_three<<<1, 3>>>(p.y.data());
      p.add(1);
      p.space.fence();
      CHECK(last_by_memcpy(p.y) == (2 << k) - 1);
    });
  CHECK(cublasDestroy(blas) == CUBLAS_STATUS_SUCCESS);
  CHECK(cudaStreamDestroy(third) == cudaSuccess);
}

TEST_CASE_TEMPLATE("native work on another stream is in order, or an error", Space, rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  cudaStream_t third = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking) == cudaSuccess);
  const auto doubling_on = [&](cudaStream_t stream, unsigned threads = 3) {
    return [&p, stream, threads] {
      p.add(1);
      rf::native(p.space, "double", [&p, stream, threads](const Space&) {
        if (threads > 0) double_three<<<1, threads, 0, stream>>>(p.y.data());
      });
    };
  };
  const std::string complaint = R"("double": it called CUDA but queued nothing on space.stream())";
  CHECK_ERROR(rf::record(p.space, "step", doubling_on(third)), complaint);
  CHECK_ERROR(rf::StaticGraph{p.space}(doubling_on(third)), complaint);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  rf::deep_copy(p.space, p.y, 0);

  rf::StaticGraph graph(p.space);
  for (int k = 0; k < 5; ++k) graph(doubling_on(nullptr));
  CHECK(p.value() == 62);
  rf::record(p.space, "idle", doubling_on(third, 0)).launch();
  CHECK(p.value() == 63);

  rf::StaticGraph trusting(p.space);
  trusting(doubling_on(p.space.stream()));
  CHECK_ERROR(trusting(doubling_on(third)), complaint);
  CHECK(cudaStreamDestroy(third) == cudaSuccess);
}

TEST_CASE_TEMPLATE("one native function may fork a stream, and another join it", Space,
                   CUDA_SPACES) {
  const Pair<Space> p{Space{}};
  cudaStream_t side = nullptr;
  cudaEvent_t event = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming) == cudaSuccess);
  const auto follow = [event](cudaStream_t later, cudaStream_t earlier) {
    cudaEventRecord(event, earlier);
    cudaStreamWaitEvent(later, event);
  };
  const rf::Recording step = rf::record(p.space, "step", [&] {
    p.add(1);
    rf::native(p.space, "fork", [=](const Space& space) {
      follow(side, space.stream());
      double_three<<<1, 3, 0, side>>>(p.y.data());
    });
    rf::native(p.space, "join", [=](const Space& space) { follow(space.stream(), side); });
  });
  for (int k = 0; k < 5; ++k) step.launch();
  CHECK(p.value() == 62);
  CHECK(cudaEventDestroy(event) == cudaSuccess);
  CHECK(cudaStreamDestroy(side) == cudaSuccess);
}

TEST_CASE_TEMPLATE("a spoilt capture loses none of the work before it", Space, rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  int amount = 0;
  bool spoils = false;
  std::function<void()> spoil;
  SUBCASE("by the function") {
    spoil = [&] { cudaStreamSynchronize(p.space.stream()); };
  }
  SUBCASE("by another thread") {
    spoil = [&] { std::async(std::launch::async, last_by_memcpy, p.x).get(); };
  }
  const auto stage = [&] {
    rf::native(p.space, "stage", [&](const Space&) {
      p.add(amount);
      if (amount == 3 && std::exchange(spoils, false)) spoil();
    });
  };
  rf::StaticGraph graph(p.space);
  for (int call = 0; call < 4; ++call) {
    spoils = call == 1;
    graph([&] {
      for (amount = 1; amount <= 4; ++amount) stage(), p.add(100);
    });
  }
  CHECK(p.value() == 4 * 410);
  CHECK(graph.counters().direct == 1);
}

TEST_CASE_TEMPLATE("a recording whose capture another thread keeps spoiling is replayed", Space,
                   rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  const auto spoilt_at_first = [&](int times) {
    return rf::record(p.space, "step", [&] {
      rf::native(p.space, "add", [&, left = std::make_shared<int>(times)](const Space&) {
        if ((*left)-- > 0) std::async(std::launch::async, last_by_memcpy, p.x).get();
        p.add(1);
      });
    });
  };
  const rf::Recording once = spoilt_at_first(1), always = spoilt_at_first(100);
  CHECK(once.plan().lowering == "graph");
  CHECK(always.plan().lowering == "replay");
  once.launch();
  always.launch();
  CHECK(p.value() == 2);
}

TEST_CASE_TEMPLATE("a refused recording leaks nothing", Space, rf::CudaGraph) {
  const Pair<Space> p{Space{}};
  const test::Scalar<Space, int> count(p.space, "count");
  const auto refuse = [&](int times) {
    const auto loop = [&] {
      const rf::Recording waits = rf::record(p.space, "inner", [&] {
        p.add(1);
        rf::native(p.space, "waits", [](const Space& on) { cudaStreamSynchronize(on.stream()); });
      });
      rf::run(p.space, count, rf::repeat_while(test::Below{1}, waits));
    };
    for (int k = 0; k < times; ++k) CHECK_ERROR(rf::record(p.space, "outer", loop), "it waited");
    return test::bytes_in_use(p.space).host;
  };
  constexpr int cycles = 2000;
  const Index before = refuse(100);
  CHECK(refuse(cycles) - before < 16 * cycles);
}

TEST_SUITE_END();
