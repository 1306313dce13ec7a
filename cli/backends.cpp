#include "backends.hpp"

#include <array>

#include <refrain/core/base/error.hpp>

namespace refrain::cli {
namespace {

[[maybe_unused]] Availability without_cuda() {
  return {false, "this program was built without CUDA"};
}

}  // namespace

std::span<const Backend> backends() {
  static const std::array all{
#ifdef REFRAIN_HAS_CUDA
      cuda_graph_backend(), cuda_backend(),
#else
      Backend{"cuda-graph", without_cuda}, Backend{"cuda", without_cuda},
#endif
      openmp_backend(), kokkos_backend(), checked_backend()};
  return all;
}

const Backend& choose_backend(const Placement& placement) {
  std::optional<std::string> wanted = placement.backend;
  if (placement.lowering != "automatic") {
    if (wanted && *wanted != "cuda-graph")
      throw Error("--lowering " + placement.lowering + " is for --backend cuda-graph, not " +
                  *wanted);
    wanted = "cuda-graph";
  }
  std::string names;
  for (const Backend& backend : backends()) {
    names.append(names.empty() ? "" : ", ").append(backend.name);
    if (wanted && *wanted != backend.name) continue;
    const Availability availability = backend.available();
    if (availability) return backend;
    if (wanted) throw Error("the backend " + *wanted + " cannot run: " + availability.reason);
  }
  throw Error("there is no backend " + detail::in_quotes(wanted.value_or("")) +
              "; --backend takes " + names);
}

}  // namespace refrain::cli
