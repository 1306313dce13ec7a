// A module with a copy of the library, and of CUDA's runtime, of its own.

#include "plugin.hpp"

namespace rf = refrain;

namespace {

template <class Memory>
struct AddOne {
  rf::View<int*, Memory> x;
  REFRAIN_FUNCTION void operator()(rf::Index i) const { x(i) += 1; }
};

template <class Space, class Memory = typename Space::Memory>
void add_one(const rf::View<int*, Memory>& x) {
  rf::parallel_for(Space{}, "plugin", x.size(), AddOne<Memory>{x});
}

template <class Space>
void* erased() {
  return reinterpret_cast<void*>(test::PluginFunction<Space>{add_one<Space>});
}

}  // namespace

void* plugin_function(std::string_view backend) {
#ifdef REFRAIN_HAS_CUDA
  if (backend == rf::Cuda::name()) return erased<rf::Cuda>();
  if (backend == rf::CudaGraph::name()) return erased<rf::CudaGraph>();
#endif
  return backend == rf::Checked::name() ? erased<rf::Checked>() : erased<rf::OpenMP>();
}
