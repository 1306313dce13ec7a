// A program of its own, as it resets the GPU. It also tries a stream with a share of the GPU.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

namespace {

using Vector = rf::View<int*, rf::CudaMemory>;

struct AddOne {
  Vector x;
  REFRAIN_FUNCTION void operator()(rf::Index i, const int&) const { x(i) += 1; }
};

bool adds_one(const rf::CudaGraph& space, rf::Index n) {
  const Vector x(space, "x", n);
  const rf::Scalar<int, rf::CudaMemory> state(space, "state");
  rf::record(space, "add", [&] {
    rf::run(space, state, rf::for_step("add", n, AddOne{x}));
  }).launch();
  return rf::detail::download(space, x) == std::vector<int>(n, 1);
}

#define DRIVER(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

bool works_in_a_green_context() {
  CUdevResource all{}, part{};
  CUdevResourceDesc description{};
  CUgreenCtx context{};
  CUstream stream{};
  unsigned groups = 1;
  if (DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM) ||
      DRIVER(cuDevSmResourceSplitByCount)(&part, &groups, &all, nullptr, 0, 16) ||
      DRIVER(cuDevResourceGenerateDesc)(&description, &part, 1) ||
      DRIVER(cuGreenCtxCreate)(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) ||
      DRIVER(cuGreenCtxStreamCreate)(&stream, context, CU_STREAM_NON_BLOCKING, 0)) {
    std::cout << "This GPU has no green contexts, so they are left out\n";
    return true;
  }
  const rf::CudaGraph space({.stream = stream});
  return adds_one(space, 500) && adds_one(space, 5000) && adds_one(space, 200'000);
}

bool outlives_a_reset() {
  const rf::CudaGraph space, own(rf::CudaGraph::Options{});
  const Vector x(space, "x", 9);
  const rf::Recording step = rf::record(space, "step", [&] { rf::deep_copy(space, x, 1); });
  rf::StaticGraph graph(own);
  graph([&] { rf::deep_copy(own, x, 2); });
  const rf::CusparseOperator product(space, rf::to_csr_view(space, rf::tridiagonal(9)));
  cudaDeviceReset();
  try {
    step.launch();
  } catch (const rf::Error& error) {
    return std::string(error.what()).find("cudaDeviceReset") != std::string::npos &&
           adds_one(rf::CudaGraph{}, 500);
  }
  return false;
}

}  // namespace

int main() try {
  if (const rf::Availability gpu = rf::CudaGraph::available(); !gpu) {
    std::cout << "SKIPPED, as " << gpu.reason << '\n';
    return 77;
  }
  const bool reset = outlives_a_reset(), green = works_in_a_green_context();
  std::cout << "reset: " << reset << ", green context: " << green << '\n';
  cudaDeviceReset();
  return reset && green ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
