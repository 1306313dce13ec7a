#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain {
namespace detail::sparse {

/// Entry k of a row is in the slot `first + k stride`. A GPU loads this for each product.
struct alignas(8) RowSlots {
  std::uint32_t first, stride : 6, length : 26;
};

/// One matrix of a batch as sliced ELLPACK, with its long rows apart so that they pad no others.
struct BatchLayout {
  std::vector<RowSlots> rows;
  /// Each slot's column delta (its column minus its row), and each CSR entry's slot.
  std::vector<int> deltas, slot_of_entry;
};

/// Throws if the pattern is malformed, or the batch too large.
BatchLayout lay_out_batch(std::span<const Index> offsets, std::span<const Index> columns,
                          Index entries, Index systems, Index matrices);

template <class T, class Memory>
struct PackBatchValue {
  static constexpr Cost cost = Cost::light;
  View<const T**, Memory, LayoutStride> given;
  View<const int*, Memory> slot_of_entry;
  View<T**, Memory, LayoutLeft> values;

  REFRAIN_FUNCTION void operator()(Index entry, Index system) const {
    values(slot_of_entry(entry), system) = given(entry, system);
  }
};

}  // namespace detail::sparse

/// A batch of square sparse matrices that share a pattern, for a solver to solve side by side.
///
/// As an operator it is the block-diagonal matrix of them all, of up to 2,000,000,000 rows and 2^32
/// stored entries. It owns its entries, which copies share.
///
/// Each constructor allocates and waits, and throws, naming the place, if the pattern is malformed.
template <std::floating_point T, MemoryKind Memory>
class BatchMatrix {
 public:
  /// The type of an entry.
  using value_type = T;
  /// The values of all the matrices, with a column for each.
  using Values = View<const T**, Memory, LayoutStride>;

  /// Makes a batch from a CSR pattern, as in CsrView. `values(k, s)` is entry k of matrix s.
  template <detail::SpaceWith<Memory> Space, std::integral Offset, std::integral Column>
  BatchMatrix(const Space& space, const View<Offset*, Memory>& offsets,
              const View<Column*, Memory>& columns, const Values& values)
      : BatchMatrix(space, offsets, columns, values, values.extent(1)) {}

  /// Makes a batch of one matrix, which is stored once, for `systems` right-hand sides.
  template <detail::SpaceWith<Memory> Space, class Offset, class Column>
  BatchMatrix(const Space& space, const CsrView<T, Memory, Offset, Column>& a, Index systems)
      : BatchMatrix(space, a.offsets(), a.column_indices(), as_column(a.values()), systems) {}

  /// Queues new values for the same pattern, as many as it was built from. Solvers and recordings
  /// that hold the batch see them. It can be recorded.
  template <detail::SpaceWith<Memory> Space>
  void update(const Space& space, const Values& values) const {
    if (values.extent(0) != slot_of_entry_.size() || values.extent(1) != values_.extent(1))
      detail::fail("BatchMatrix::update", {}, "it was built from ", slot_of_entry_.size(), " x ",
                   values_.extent(1), " values, but ", detail::in_quotes(values.label()), " holds ",
                   values.extent(0), " x ", values.extent(1));
    parallel_for(space, "pack values", MDRange<2, LayoutLeft>(values.extent(0), values.extent(1)),
                 detail::sparse::PackBatchValue<T, Memory>{values, slot_of_entry_, values_});
  }
  /// Queues new values for a batch that was made from one matrix.
  template <detail::SpaceWith<Memory> Space>
  void update(const Space& space, const View<const T*, Memory>& values) const {
    update(space, as_column(values));
  }

  /// The number of systems.
  Index batch_size() const { return systems_; }
  /// The number of rows of all the systems together.
  REFRAIN_FUNCTION Index rows() const { return systems_ * each_.value; }
  /// The team size for a row, which is 1.
  static int lanes() { return 1; }

  /// The entry in row i and column i, or 0 if none is stored.
  REFRAIN_FUNCTION T diagonal(Index i) const {
    return static_cast<T>(detail_row_size(i, i).diagonal);
  }

  /// Row i times the vector whose entry j is `v(j)`.
  template <class Vector>
  REFRAIN_FUNCTION T times(Index i, const Vector& v) const {
    // A GPU loads several entries and then `v` at their columns, so their latencies overlap.
    constexpr int at_once = Memory::host_accessible ? 1 : 5;
    const Row row = row_at(i);
    T total = 0;
    REFRAIN_DETAIL_NO_UNROLL
    for (int k = 0; k < row.length; k += at_once) {
      const auto stored = [&](int u) { return u == 0 || k + u < row.length; };
      int js[at_once];
      T factors[at_once], entries[at_once];
      for (int u = 0; u < at_once; ++u) js[u] = row.number + (stored(u) ? delta(row, k + u) : 0);
      for (int u = 0; u < at_once; ++u) factors[u] = stored(u) ? value(row, k + u) : 0;
      for (int u = 0; u < at_once; ++u) entries[u] = detail::entry_of(v, js[u]);
      for (int u = 0; u < at_once; ++u) total += factors[u] * entries[u];
    }
    return total;
  }

  /// As in CsrView, on one thread.
  template <class Total, class Team, class Term>
  REFRAIN_FUNCTION Total detail_sum(const Team&, Index i, const Term& term) const {
    const Row row = row_at(i);
    Total total{};
    REFRAIN_DETAIL_NO_UNROLL
    for (int k = 0; k < row.length; ++k)
      total = total + term(value(row, k), row.number + delta(row, k));
    return total;
  }
  template <class Team, class Vector>
  REFRAIN_FUNCTION detail::Rounded detail_residual(const Team& team, Index i, T b,
                                                   const Vector& v) const {
    return detail::accurate_residual(*this, team, i, b, v);
  }
  template <class Team>
  REFRAIN_FUNCTION detail::RowSize detail_row_size(const Team& team, Index i) const {
    return detail_sum<detail::RowSize>(team, i, detail::SizeIn{i});
  }

  static constexpr bool detail_on_host = Memory::host_accessible;

 private:
  /// A row's place in the shared pattern, and among its own system's values.
  struct Row {
    int number, length;
    std::uint32_t stride, first_delta, first_value;
  };

  template <class Space, class Offsets, class Columns>
  BatchMatrix(const Space& space, const Offsets& offsets, const Columns& columns,
              const Values& values, Index systems)
      : systems_(systems) {
    const auto on_host = [&](const auto& indices) {
      const auto given = detail::download(space, indices);
      return std::vector<Index>(given.begin(), given.end());
    };
    const auto layout = detail::sparse::lay_out_batch(on_host(offsets), on_host(columns),
                                                      values.extent(0), systems, values.extent(1));
    each_ = detail::Divisor(std::ssize(layout.rows));
    rows_ = detail::upload<detail::sparse::RowSlots>(space, "batch rows", layout.rows);
    deltas_ = detail::upload<int>(space, "batch deltas", layout.deltas);
    slot_of_entry_ = detail::upload<int>(space, "batch slots", layout.slot_of_entry);
    values_ = {space, "batch values", deltas_.size(), values.extent(1)};
    apart_ = values.extent(1) > 1 ? static_cast<std::uint32_t>(deltas_.size()) : 0;
    update(space, values);
    space.fence();
  }

  static Values as_column(const View<const T*, Memory>& values) {
    using detail::ViewAccess;
    return ViewAccess::make<Values>(ViewAccess::address(values),
                                    {.extents = {{values.size(), 1}}, .strides = {{1, 0}}},
                                    ViewAccess::owner(values));
  }

  REFRAIN_FUNCTION Row row_at(Index i) const {
    auto system = static_cast<std::uint32_t>(i);
    const std::uint32_t own = each_.divide(system);
    const detail::sparse::RowSlots slots = rows_(own);
    return {static_cast<int>(i), static_cast<int>(slots.length), slots.stride, slots.first,
            slots.first + system * apart_};
  }
  REFRAIN_FUNCTION int delta(const Row& row, std::uint32_t k) const {
    return deltas_(row.first_delta + k * row.stride);
  }
  REFRAIN_FUNCTION T value(const Row& row, std::uint32_t k) const {
    return values_.data()[row.first_value + k * row.stride];
  }

  Index systems_;
  /// The rows of each system, and the stride between two systems' values.
  detail::Divisor each_;
  std::uint32_t apart_ = 0;
  View<const detail::sparse::RowSlots*, Memory> rows_;
  View<const int*, Memory> deltas_, slot_of_entry_;
  View<T**, Memory, LayoutLeft> values_;
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, class Offsets, class Columns, detail::IsView Values>
BatchMatrix(Space, Offsets, Columns, Values)
    -> BatchMatrix<std::remove_const_t<typename Values::value_type>, typename Space::Memory>;
template <ExecutionSpace Space, class T, class Memory, class Offset, class Column>
BatchMatrix(Space, CsrView<T, Memory, Offset, Column>, Index) -> BatchMatrix<T, Memory>;

}  // namespace refrain
