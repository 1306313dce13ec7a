
#include <refrain/cuda/device_scope.hpp>
#include <refrain/cuda_graph/graphs.hpp>

#include "nodes.hpp"

namespace refrain::detail::cuda {
namespace {

/// The capture is relaxed, so that it forbids no call and any thread can end it.
class StreamWire final : public Tripwire {
 public:
  StreamWire(const Gpu& gpu, Stream stream)
      : gpu_(gpu), capturing_(gpu), stream_(stream), graph_(make_graph(gpu, {})) {
    check(cudaStreamBeginCaptureToGraph(stream, graph_.get(), nullptr, nullptr, 0,
                                        cudaStreamCaptureModeRelaxed),
          "watching the stream");
  }
  StreamWire(const StreamWire&) = delete;
  StreamWire& operator=(const StreamWire&) = delete;

  ~StreamWire() override {
    gpu_.dispose([this] {
      cudaGraph_t ended = nullptr;
      const cudaError_t status = cudaStreamEndCapture(stream_, &ended);
      ignore(status);
      // NOLINTNEXTLINE(bugprone-unused-return-value): a spoilt capture has destroyed its graph
      if (status != cudaSuccess) graph_.release();
    });
  }

  /// A spoilt capture does not count: a ThreadWire knows whether this thread was to blame.
  bool tripped() override {
    const DeviceScope scope(gpu_);
    return count_nodes(graph_.get()) > 0;
  }

 private:
  const Gpu& gpu_;
  Gpu::Capturing capturing_;
  Stream stream_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<Tripwire> watch_by_capture(DeviceQueue& queue) {
  Stream stream = queue.own_stream();
  if (is_legacy(stream) || stream == cudaStreamPerThread) return nullptr;
  const DeviceScope scope(queue.gpu());
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
  ignore(cudaStreamIsCapturing(stream, &status));
  if (status != cudaStreamCaptureStatusNone) return nullptr;
  return std::make_unique<StreamWire>(queue.gpu(), stream);
}

}  // namespace refrain::detail::cuda
