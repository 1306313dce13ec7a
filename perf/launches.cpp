// Times what a kernel costs to launch: plainly, in a recording, under StaticGraph and in branches.

#include <CLI/CLI.hpp>

#include <functional>

#include <refrain/cuda/device_scope.hpp>
#include <refrain/refrain.hpp>

#include "guarded_main.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace refrain::perf {

using Vector = View<double*, CudaMemory>;

constexpr int kernels = 100;
constexpr int elements = 1024;
/// The calls of a row that are timed together.
constexpr int calls = 20;

__global__ void raw_relax(int n, double a, const double* x, double* y) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = 0.5 * (y[i] + x[i]) + a;
}

/// A chain of small kernels, each reading what the last wrote. With `call`, every argument of every
/// kernel changes: the factor, the extent and both vectors.
struct Chain {
  CudaGraph space;
  std::vector<Vector> vectors{
      {space, "u", elements}, {space, "v", elements}, {space, "w", elements}};

  template <class Launch>
  void each_kernel(int call, const Launch& launch) const {
    for (int k = 0; k < kernels; ++k)
      launch(elements - call % 7, call + 0.25 * k, vectors[(call + k) % 3],
             vectors[(call + k + 1) % 3]);
  }

  void relax(int n, double a, const Vector& x, const Vector& y) const {
    parallel_for(space, "relax", n, REFRAIN_LAMBDA(Index i) { y(i) = 0.5 * (y(i) + x(i)) + a; });
  }

  void queue(int call) const {
    each_kernel(call,
                [&](int n, double a, const Vector& x, const Vector& y) { relax(n, a, x, y); });
  }

  static void raw(cudaStream_t stream, int n, double a, const double* x, double* y) {
    raw_relax<<<(n + 255) / 256, 256, 0, stream>>>(n, a, x, y);
  }

  void queue_raw(int call) const {
    cudaStream_t stream = space.stream();
    each_kernel(call, [&](int n, double a, const Vector& x, const Vector& y) {
      raw(stream, n, a, x.data(), y.data());
    });
    detail::cuda::check(cudaGetLastError(), "a raw launch");
  }

  void queue_native(int call) const {
    each_kernel(call, [&](int n, double a, const Vector& x, const Vector& y) {
      native(space, "relax", [n, a, from = x.data(), to = y.data()](const CudaGraph& on) {
        raw(on.stream(), n, a, from, to);
      });
    });
  }
};

/// Keeps a few threads busy for 20 microseconds, by the GPU's clock.
struct Busy {
  long long cycles;

  REFRAIN_FUNCTION void operator()(Index) const {
#ifdef __CUDA_ARCH__
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
#endif
  }
};

/// Reports rows of microseconds per call or per kernel.
class Table {
 public:
  Table(std::string name, const CudaGraph& space, double seconds, int kernels_per_figure)
      : name_(std::move(name)),
        space_(space),
        seconds_(seconds),
        divisor_(calls * kernels_per_figure) {}

  /// Each row must leave `vectors` as the first did.
  void row(const char* name, const std::vector<Vector>& vectors,
           const std::function<void(int)>& call) {
    const auto reset = [&] {
      for (const Vector& vector : vectors) deep_copy(space_, vector, 0.0);
      space_.fence();
    };
    for (const bool waits : {false, true}) {
      const double time = median_microseconds(seconds_, reset, [&] {
        for (int k = 0; k < calls; ++k) {
          call(k);
          if (waits || k + 1 == calls) space_.fence();
        }
      });
      report(name_, name, waits ? "A wait per call" : "Queued ahead", time / divisor_);
      if (vectors.empty()) continue;
      const std::vector<double> answer = detail::download(space_, vectors.front());
      if (expected_.empty()) expected_ = answer;
      if (answer != expected_) throw Error(std::string(name) + " differs from the first row");
    }
  }

 private:
  std::string name_;
  CudaGraph space_;
  double seconds_, divisor_;
  std::vector<double> expected_;
};

void time_chains(double seconds) {
  const Chain chain;
  StaticGraph graph(chain.space);

  Table fixed("chain", chain.space, seconds, kernels);
  const Recording recording = record(chain.space, "chain", [&] { chain.queue(0); });
  fixed.row("raw launches", chain.vectors, [&](int) { chain.queue_raw(0); });
  fixed.row("`parallel_for`", chain.vectors, [&](int) { chain.queue(0); });
  fixed.row("a recording", chain.vectors, [&](int) { recording.launch(); });
  fixed.row("`StaticGraph`", chain.vectors, [&](int) { graph([&] { chain.queue(0); }); });

  Table changing("changing chain", chain.space, seconds, kernels);
  changing.row("raw launches", chain.vectors, [&](int k) { chain.queue_raw(k); });
  changing.row("`parallel_for`", chain.vectors, [&](int k) { chain.queue(k); });
  changing.row("`StaticGraph`", chain.vectors, [&](int k) { graph([&] { chain.queue(k); }); });
  changing.row("`StaticGraph`, raw launches in `native`", chain.vectors,
               [&](int k) { graph([&] { chain.queue_native(k); }); });
}

void time_short_chains(double seconds) {
  const Chain chain;
  for (const int length : {1, 3, 10}) {
    const auto queue = [&](int call) {
      for (int k = 0; k < length; ++k)
        chain.relax(elements, call, chain.vectors[(k + 2) % 3], chain.vectors[k % 3]);
    };
    StaticGraph graph(chain.space);
    Table table("chain of " + std::to_string(length), chain.space, seconds, length);
    table.row("`parallel_for`", chain.vectors, queue);
    table.row("`StaticGraph`", chain.vectors, [&](int k) { graph([&] { queue(k); }); });
  }
}

void time_branches(double seconds) {
  const CudaGraph space;
  int kilohertz = 0;
  detail::cuda::check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, space.device()),
                      "asking for the clock rate");
  const auto busy = [&](Index) { parallel_for(space, "busy", elements, Busy{kilohertz / 50}); };
  const auto in_order = [&] {
    for (int k = 0; k < 4; ++k) busy(k);
  };
  const auto side_by_side = [&] { concurrently(space, 4, busy); };
  const Recording chain = record(space, "chain", in_order);
  const Recording branches = record(space, "branches", side_by_side);
  StaticGraph graph(space);

  Table table("branches", space, seconds, 1);
  table.row("`parallel_for`", {}, [&](int) { in_order(); });
  table.row("a recording, in order", {}, [&](int) { chain.launch(); });
  table.row("a recording, `concurrently`", {}, [&](int) { branches.launch(); });
  table.row("`StaticGraph`, `concurrently`", {}, [&](int) { graph(side_by_side); });
}

int run(int count, char** words) {
  double seconds = 0.3;
  CLI::App app("Times the launch of small kernels.");
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  CLI11_PARSE(app, count, words);

  if (!runs("gpu", CudaGraph::available())) return 0;
  time_chains(seconds);
  time_short_chains(seconds);
  time_branches(seconds);
  return 0;
}

}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
