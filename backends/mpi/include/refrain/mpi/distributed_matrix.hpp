#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <refrain/algorithms/sparse/sparse_matrix.hpp>
#include <refrain/mpi/halo_product.hpp>
#include <refrain/mpi/mpi_space.hpp>

namespace refrain {
namespace detail::mpi {

template <class Range>
concept Integers =
    std::ranges::input_range<Range> && std::integral<std::ranges::range_value_t<Range>>;

}  // namespace detail::mpi

/// A square sparse matrix whose rows are distributed over the ranks of an Mpi space, for use as a
/// solver's operator.
///
/// Each rank owns a contiguous range of rows of any length, in rank order, and the same range of
/// each vector. An SpMV communicates only with the ranks that own its columns. Copies share the
/// entries.
template <std::floating_point T, MemoryKind Memory>
class DistributedMatrix {
 public:
  /// The type of an entry.
  using value_type = T;

  /// Copies this rank's rows, in CSR format, from host memory. The offsets count from 0, and the
  /// columns are those of the whole matrix, in any order; entries in the same column add up. It is
  /// collective, and throws on every rank, naming the place, if any rank's rows are malformed.
  template <detail::SpaceWith<Memory> Space>
  DistributedMatrix(const Mpi<Space>& space, std::span<const Index> offsets,
                    std::span<const Index> columns, std::span<const T> values)
      : DistributedMatrix(
            space.collectively([&] { return from_csr(space, offsets, columns, values); })) {}

  /// Copies this rank's rows in the same way, from offsets and columns of any integer type.
  template <detail::SpaceWith<Memory> Space, detail::mpi::Integers Offsets,
            detail::mpi::Integers Columns>
    requires(!std::convertible_to<const Offsets&, std::span<const Index>> ||
             !std::convertible_to<const Columns&, std::span<const Index>>)
  DistributedMatrix(const Mpi<Space>& space, const Offsets& offsets, const Columns& columns,
                    std::span<const T> values)
      : DistributedMatrix(space.collectively([&] {
          return from_csr(space, std::vector<Index>(std::begin(offsets), std::end(offsets)),
                          std::vector<Index>(std::begin(columns), std::end(columns)), values);
        })) {}

  /// Queues new values for this rank's entries, in the order that they were given in. Solvers and
  /// recordings that hold the matrix see them. It is collective, and can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void update(const Mpi<Space>& space, const View<const T*, Memory>& values) const {
    space.collectively([&, this] { own_.update(space.local(), values); });
  }

  /// Sets this rank's part of `out = A in`, and waits. It is collective, and can be recorded. So
  /// that no failure leaves a rank waiting, it adds an all-gather before and after the SpMV, which
  /// a solver does without.
  template <detail::SpaceWith<Memory> Space>
  void apply(const Mpi<Space>& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    const auto enqueue = [](std::string_view label, const Mpi<Space>& where,
                            const DistributedMatrix& a, const auto& from, const auto& to) {
      const auto product = where.detail_before_collective([&] {
        detail::check_vectors(detail::mpi::matrix_name, a.rows(), detail::footprint_of(from),
                              detail::footprint_of(to));
        return a.product_on(where);
      });
      detail::mpi::multiply_alone(where, label, product, from, to);
    };
    detail::submit(space.queue(), "apply", "distributed product", enqueue, space, *this, in, out);
  }

  /// The number of this rank's rows, which is the length of its part of a vector.
  REFRAIN_FUNCTION Index rows() const { return own_.rows(); }
  /// The number of entries in this rank's rows.
  REFRAIN_FUNCTION Index nonzeros() const { return own_.nonzeros(); }
  /// The global index of this rank's first row.
  REFRAIN_FUNCTION Index first_row() const { return first_row_; }
  /// The number of rows on all ranks together, which is also the number of columns.
  REFRAIN_FUNCTION Index global_rows() const { return global_rows_; }

  /// The diagonal entry of this rank's row i, or 0 if none is stored.
  REFRAIN_FUNCTION T diagonal(Index i) const { return own_.diagonal(i); }

  /// This rank's rows, with the columns renumbered as halo_product.hpp describes.
  const SparseMatrix<T, Memory>& detail_own_block() const { return own_; }

  /// A solver's own copy, which shares the entries and has its own halo buffers.
  template <detail::SpaceWith<Memory> Space>
  detail::mpi::HaloProduct<T, Memory> detail_working_copy(const Mpi<Space>& space) const {
    detail::mpi::check_same_ranks(*shared().ranks, space.detail_ranks());
    return {space, own_.detail_working_copy(space), indices_, shared().routes};
  }

 private:
  /// What only the host needs.
  struct Shared final : detail::Resource {
    Shared(std::shared_ptr<detail::mpi::Ranks> made_on, detail::mpi::Routes halo_routes)
        : Resource("halo"), ranks(std::move(made_on)), routes(std::move(halo_routes)) {}

    std::shared_ptr<detail::mpi::Ranks> ranks;
    detail::mpi::Routes routes;
    /// For `apply`, on the space that last called it.
    mutable std::optional<detail::mpi::HaloProduct<T, Memory>> product;
    mutable const detail::mpi::Ranks* product_ranks = nullptr;
  };

  template <class Space>
  static DistributedMatrix from_csr(const Mpi<Space>& space, std::span<const Index> offsets,
                                    std::span<const Index> columns, std::span<const T> values) {
    return DistributedMatrix(
        space, offsets, values,
        detail::mpi::plan_halo(space.detail_ranks(), offsets, columns, std::ssize(values)));
  }

  template <class Space>
  DistributedMatrix(const Mpi<Space>& space, std::span<const Index> offsets,
                    std::span<const T> values, const detail::mpi::Halo& halo)
      : own_(space, detail::sparse::WideRows<T>{offsets, halo.columns, values}),
        first_row_(halo.first_row),
        global_rows_(halo.all_rows),
        shared_(new Shared(space.detail_shared_ranks(), halo.routes)) {
    const detail::mpi::Boundary boundary =
        detail::mpi::find_boundary(offsets, halo.columns, own_.detail_longest_short_row());
    indices_ = detail::mpi::HaloIndices<Memory>{
        .sent_rows = detail::upload<int>(space, "sent rows", halo.sent_rows),
        .boundary_rows = detail::upload<int>(space, "boundary rows", boundary.rows),
        .on_boundary = detail::upload<std::uint8_t>(space, "boundary", boundary.marks),
        .halo_size = halo.size,
        .below = halo.below};
  }

  const Shared& shared() const { return static_cast<const Shared&>(*shared_.get()); }

  template <class Space>
  const detail::mpi::HaloProduct<T, Memory>& product_on(const Mpi<Space>& space) const {
    const Shared& kept = shared();
    if (!kept.product || kept.product_ranks != &space.detail_ranks())
      kept.product = detail_working_copy(space);
    kept.product_ranks = &space.detail_ranks();
    return *kept.product;
  }

  SparseMatrix<T, Memory> own_;
  detail::mpi::HaloIndices<Memory> indices_;
  Index first_row_, global_rows_;
  detail::Owner shared_;
};

/// Deduces the entry type from the values, and the memory from the space.
template <class Space, class Offsets, class Columns, std::ranges::contiguous_range Values>
DistributedMatrix(Mpi<Space>, Offsets, Columns, Values)
    -> DistributedMatrix<std::ranges::range_value_t<Values>, typename Space::Memory>;

}  // namespace refrain
