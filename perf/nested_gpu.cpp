// Sorting, a rank-5 stencil and a vector-level SpMV on a GPU, against CUB and hand-written kernels.

#include <cub/device/device_radix_sort.cuh>

#include <refrain/cuda/device_scope.hpp>

#include "pattern_rows.hpp"

namespace refrain::perf {

constexpr int variables = 5, block_side = 64, padded_side = block_side + 2, row_lanes = 8,
              row_length = 27;

/// A thread takes a cell of one variable of one block.
__global__ void blocks_by_hand(double* __restrict__ next, const double* __restrict__ u) {
  constexpr int line = padded_side, plane = line * line;
  const unsigned field = blockIdx.z, k = 1 + blockIdx.y,
                 j = 1 + blockIdx.x * blockDim.y + threadIdx.y;
  const std::size_t at = std::size_t{field} * plane * line + k * plane + j * line + 1 + threadIdx.x;
  const double* here = u + at;
  next[at] =
      here[-1] + here[1] + here[-line] + here[line] + here[-plane] + here[plane] - 6 * here[0];
}

__global__ void spmv_by_hand(int rows, const int* __restrict__ starts,
                             const int* __restrict__ columns, const double* __restrict__ values,
                             const double* __restrict__ x, double* __restrict__ y) {
  const auto row = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / row_lanes);
  const auto lane = static_cast<int>(threadIdx.x % row_lanes);
  double sum = 0;
  if (row < rows)
    for (int k = starts[row] + lane, end = starts[row + 1]; k < end; k += row_lanes)
      sum += values[k] * x[columns[k]];
  for (int bit = row_lanes / 2; bit > 0; bit /= 2) sum += __shfl_xor_sync(~0U, sum, bit);
  if (row < rows && lane == 0) y[row] = sum;
}

void race_blocks(const Cuda& space, double seconds, Index blocks) {
  using Field = View<double*****, LayoutRight, CudaMemory>;
  const Field next(space, "next", blocks, variables, padded_side, padded_side, padded_side);
  const auto values = digits<double>(space, next.size(), 5);
  const Field u(values.data(), blocks, variables, padded_side, padded_side, padded_side);
  const Range inside(1, block_side + 1);
  const MDRange<5, LayoutRight> cells(blocks, variables, inside, inside, inside);
  const auto laplacian = REFRAIN_LAMBDA(Index b, Index v, Index k, Index j, Index i) {
    next(b, v, k, j, i) = u(b, v, k, j, i - 1) + u(b, v, k, j, i + 1) + u(b, v, k, j - 1, i) +
                          u(b, v, k, j + 1, i) + u(b, v, k - 1, j, i) + u(b, v, k + 1, j, i) -
                          6 * u(b, v, k, j, i);
  };
  const dim3 grid(block_side / 4, block_side, static_cast<unsigned>(blocks * variables));
  race_to_write(
      space, "rank-5 stencil", seconds, next.data(), next.size(),
      [&] { parallel_for(space, "laplacian", cells, laplacian); },
      [&] {
        blocks_by_hand<<<grid, dim3(block_side, 4), 0, space.stream()>>>(next.data(), u.data());
      });
}

/// The matrix has the bands of a 27-point stencil, wrapped round.
void race_spmv(const Cuda& space, double seconds, int side) {
  constexpr int rows_a_team = 256, threads = 32;
  const int rows = side * side * side;
  const Array<Cuda, int> starts(space, "starts", rows + 1),
      columns(space, "columns", Index{rows} * row_length);
  const auto values = digits<double>(space, columns.size(), 6), x = digits<double>(space, rows, 7);
  const Array<Cuda, double> y(space, "y", rows);
  parallel_for(
      space, "bands", MDRange(rows, row_length), REFRAIN_LAMBDA(Index i, Index k) {
        columns(i * row_length + k) = static_cast<int>(
            (i + rows + ((k / 9 - 1) * side + k / 3 % 3 - 1) * side + k % 3 - 1) % rows);
        if (k == 0) starts(i + 1) = static_cast<int>((i + 1) * row_length);
      });
  const int teams = (rows + rows_a_team - 1) / rows_a_team;
  const auto multiply = REFRAIN_LAMBDA(const Cuda::Team& team) {
    const int first = static_cast<int>(team.index()) * rows_a_team;
    team.for_each(first, first + rows_a_team < rows ? first + rows_a_team : rows, [&](int row) {
      const double sum =
          team.reduce(starts(row), starts(row + 1), Sum<double>{},
                      [&](int k, double& part) { part += values(k) * x(columns(k)); });
      team.single([&] { y(row) = sum; });
    });
  };
  race_to_write(
      space, "SpMV over vector lanes", seconds, y.data(), rows,
      [&] { parallel_for(space, "spmv", Teams(teams, threads, row_lanes), multiply); },
      [&] {
        spmv_by_hand<<<(rows + threads - 1) / threads, threads * row_lanes, 0, space.stream()>>>(
            rows, starts.data(), columns.data(), values.data(), x.data(), y.data());
      });
}

/// Each sort follows a copy of the same random keys. CUB's memory is allocated beforehand.
template <class Key, class Value>
void race_sort(const Cuda& space, double seconds, const std::string& name, Index n) {
  constexpr bool paired = !std::same_as<Value, cub::NullType>;
  using Moved = std::conditional_t<paired, Value, int>;
  const Array<Cuda, Key> random(space, "random", n), keys(space, "keys", n),
      other_keys(space, "other keys", n);
  const Array<Cuda, Moved> values(space, "values", n), other_values(space, "other values", n);
  const Array<Cuda, char> storage(space, "storage", n + (1 << 24));
  parallel_for(
      space, "draw", n,
      REFRAIN_LAMBDA(Index i) { random(i) = static_cast<Key>(2e9 * Philox(8)(i).uniform()); });
  const auto ours = [&] {
    deep_copy(space, keys, random);
    if constexpr (paired)
      sort_by_key(space, keys, values);
    else
      sort(space, keys);
  };
  const auto by_cub = [&] {
    deep_copy(space, keys, random);
    cub::DoubleBuffer<Key> both(keys.data(), other_keys.data());
    cub::DoubleBuffer<Value> moved(reinterpret_cast<Value*>(values.data()),
                                   reinterpret_cast<Value*>(other_values.data()));
    auto bytes = static_cast<std::size_t>(storage.size());
    detail::cuda::check(
        cub::DeviceRadixSort::SortPairs(storage.data(), bytes, both, moved, static_cast<int>(n), 0,
                                        8 * sizeof(Key), space.stream()),
        "CUB's sort");
    if (both.selector != 0) deep_copy(space, keys, other_keys);
  };
  race_to_write(space, name + ", " + std::to_string(n), seconds, keys.data(), n, ours, by_cub);
}

void race_nested_on_gpu(const Sizes& sizes) {
  const Cuda space;
  race_blocks(space, sizes.seconds, std::max<Index>(sizes.elements >> 21, 1));
  race_spmv(space, sizes.seconds, static_cast<int>(sizes.cube_side / 3));
  for (const Index n : {sizes.elements >> 7, sizes.elements >> 3, sizes.elements}) {
    race_sort<int, int>(space, sizes.seconds, "sort of ints with ints", n);
    race_sort<double, cub::NullType>(space, sizes.seconds, "sort of doubles", n);
  }
}

}  // namespace refrain::perf
