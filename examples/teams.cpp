// Random numbers, teams with scratch memory, and two independent branches.

#include <cmath>
#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

using Grid = rf::View<double**>;

void draw(const rf::DefaultSpace& space, const Grid& a) {
  const rf::Philox random(2026);
  rf::parallel_for(
      space, "draw", rf::MDRange(a.extent(0), a.extent(1)),
      REFRAIN_LAMBDA(rf::Index i, rf::Index j) { a(i, j) = random(i, j).uniform(); });
}

void reverse_rows(const rf::DefaultSpace& space, const Grid& a) {
  const rf::Index rows = a.extent(0), m = a.extent(1);
  rf::parallel_for(
      space, "reverse", rf::Teams(rows, 128).with_scratch<double>(m),
      REFRAIN_LAMBDA(const rf::Team& team) {
        const auto copy = team.scratch<double>(m);
        team.for_each(m, [&](rf::Index k) { copy(k) = a(team.index(), k); });
        team.barrier();
        team.for_each(m, [&](rf::Index k) { a(team.index(), k) = copy(m - 1 - k); });
      });
}

int main() {
  const rf::DefaultSpace space;
  const rf::Index rows = 50, m = 300;
  const Grid a(space, "a", rows, m), b(space, "b", rows, m);
  rf::record(space, "two grids", [&] {
    rf::concurrently(space, [&] { draw(space, a); }, [&] { draw(space, b); });
    reverse_rows(space, a);
  }).launch();

  int mirrored = 0;
  rf::parallel_reduce(
      space, "compare", rf::MDRange(rows, m),
      REFRAIN_LAMBDA(rf::Index i, rf::Index j, int& count) {
        count += a(i, j) == b(i, m - 1 - j) && a(i, j) != b(i, j) ? 1 : 0;
      },
      mirrored);
  std::cout << mirrored << " of " << a.size() << " entries are mirrored\n";
}
