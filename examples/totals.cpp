// Vector lanes, several totals, arrays of totals, a reproducible sum, a scatter-add and a sort.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const rf::ProfileRegion region(space, "totals");
  constexpr int blocks = 10, rows = 8, columns = 100, n = blocks * rows;
  const rf::View<double***> a(space, rf::without_zeroing, "a", blocks, rows, columns);
  const rf::View<double*> sums(space, "sums", n), charge(space, "charge", 2);
  const rf::View<int*> bins(space, "bins", 4), order(space, "order", n);
  rf::parallel_for(
      space, "fill", rf::MDRange(blocks, rows, columns),
      REFRAIN_LAMBDA(rf::Index b, rf::Index i, rf::Index j) {
        a(b, i, j) = j == 0 ? double(n - b * rows - i) : 0;
      });

  // clang-format off
  rf::parallel_for(space, "row sums", rf::Teams(blocks, rf::auto_size, 32),
      REFRAIN_LAMBDA(const rf::Team& team) {
        const rf::Index b = team.index();
        team.for_each(rows, [&](int i) {                     // shared among the threads
          const double sum = team.reduce(columns, rf::Sum<double>{},
              [&](int j, double& part) { part += a(b, i, j); });   // and among a thread's lanes
          team.single([&] { sums(b * rows + i) += sum; });   // once for the thread
        });
      });

  double total = 0, most = 0;
  rf::parallel_reduce(space, "two totals", n, rf::Reducers(rf::Sum<double>{}, rf::Max<double>{}),
      REFRAIN_LAMBDA(rf::Index i, double& sum, double& top) {
        REFRAIN_CHECK(sums(i) > 0, "an empty row");
        sum += sums(i);
        top = rf::Max<double>::join(top, sums(i));
      }, total, most);

  using Sum = rf::ReproducibleSum<double>;
  Sum::value_type harmonic;
  rf::parallel_reduce(space, "harmonic", n, Sum{},
      REFRAIN_LAMBDA(rf::Index i, Sum::value_type& part) { part += 1 / sums(i); }, harmonic);
  const double everywhere = harmonic;

  rf::parallel_reduce(space, "histogram", n,
      REFRAIN_LAMBDA(rf::Index i, const rf::Partials<int>& counts) { ++counts(int(sums(i)) % 4); }, bins);

  rf::scatter_add(space, "deposit", n,
      REFRAIN_LAMBDA(rf::Index i, const rf::Scatter<double*>& sum) { sum(i % 2) += sums(i); }, charge);
  // clang-format on

  rf::parallel_for(space, "number", n, REFRAIN_LAMBDA(rf::Index i) { order(i) = int(i); });
  rf::sort_by_key(space, sums, order);

  std::cout << "total " << total << ", most " << most << ", first bin "
            << rf::create_mirror_view_and_copy(space, bins)(0) << ", first charge "
            << rf::create_mirror_view_and_copy(space, charge)(0) << ", least row "
            << rf::create_mirror_view_and_copy(space, order)(0) << '\n'
            << "harmonic sum " << std::hexfloat << everywhere << '\n';
}
