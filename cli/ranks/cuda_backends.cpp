#include "backend_on_ranks.hpp"

namespace refrain::cli {

/// out = out + term
struct AddTerm {
  View<double*, CudaMemory> out, term;
  REFRAIN_FUNCTION void operator()(Index i) const { out(i) += term(i); }
};

/// A rank's rows, of which cuSPARSE multiplies the entries in its own columns. The checks of
/// the true residual go through the native product, for its accuracy.
struct SplitProduct {
  using value_type = double;
  static constexpr bool is_steady = true, detail_lays_out_steps = true;

  CusparseOperator<double> own;
  DistributedMatrix<double, CudaMemory> rest;
  View<double*, CudaMemory> term;
  detail::mpi::HaloProduct<double, CudaMemory> native;

  REFRAIN_FUNCTION Index rows() const { return own.rows(); }
  REFRAIN_FUNCTION double diagonal(Index i) const { return own.diagonal(i); }

  void apply(const Mpi<Cuda>& space, const View<const double*, CudaMemory>& in,
             const View<double*, CudaMemory>& out) const {
    rest.apply(space, in, term);
    own.apply(space.local(), in, out);
    parallel_for(space, "add the rest", rows(), AddTerm{out, term});
  }

  template <class In, class Rows>
  auto residual_steps(const In& x, const Rows& rows_of) const {
    return native.residual_steps(x, rows_of);
  }
};

template <class Space>
auto Setup<Mpi<Space>>::cusparse_matrix(const Mpi<Space>& space, System& system) {
  const Part& part = system.part;
  const Index rows = std::ssize(part.x.front()), first = detail::first_of(space, rows);
  if (std::ssize(part.values) > detail::max_csr_size)
    throw Error("--product cusparse takes at most " + std::to_string(detail::max_csr_size) +
                " entries on a rank");
  HostMatrix own{.rows = rows, .columns = rows};
  Part rest{.offsets = {0}};
  for (Index i = 0; i < rows; ++i) {
    for (Index k = part.offsets[i]; k < part.offsets[i + 1]; ++k) {
      if (const Index j = part.columns[k] - first; 0 <= j && j < rows) {
        own.column_indices.push_back(static_cast<int>(j));
        own.values.push_back(part.values[k]);
      } else {
        rest.columns.push_back(part.columns[k]);
        rest.values.push_back(part.values[k]);
      }
    }
    own.offsets.push_back(static_cast<int>(own.values.size()));
    rest.offsets.push_back(std::ssize(rest.values));
  }
  const auto entries = to_csr_view(space, own);
  return std::pair(SplitProduct{.own{space.local(), entries},
                                .rest{space, rest.offsets, rest.columns, rest.values},
                                .term{space, "product of the rest", rows},
                                .native = matrix(space, system).detail_working_copy(space)},
                   entries);
}

// With the host driving, CudaGraph would launch the very kernels that Cuda does.
Backend cuda_graph_backend() { return built<Mpi<Cuda>>(CudaGraph::name()); }
Backend cuda_backend() { return built<Mpi<Cuda>>(Cuda::name()); }

}  // namespace refrain::cli
