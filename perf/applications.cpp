// Times a step of the two mini-applications beside the same in Kokkos, on Kokkos's kind of device.
// Its arguments are the seconds to spend on each row, and "small" to leave out the large ones.

#include "guarded_main.hpp"
#include "race.hpp"
#include "rivals/applications_in_kokkos.hpp"

namespace refrain::perf {
namespace {

#ifdef KOKKOS_ENABLE_CUDA
using Space = CudaGraph;
#else
using Space = OpenMP;
#endif

const std::string table =
    std::string("applications beside Kokkos, ") + Kokkos::DefaultExecutionSpace::name();

void race_melts(double seconds, int unit_cells, int steps) {
  constexpr double temperature = 1.44;
  const int atoms = 4 * unit_cells * unit_cells * unit_cells;
  example::md::Simulation ours(Space{}, unit_cells);
  in_kokkos::Atoms theirs(unit_cells, atoms);
  const std::string row = "molecular dynamics, " + std::to_string(atoms) + " atoms";
  race(
      table, row, seconds, [&] { ours.start(temperature), ours.advance(steps); },
      [&] { in_kokkos::melt(theirs, temperature, steps); }, steps);
  check_same(row, ours.energies().potential, in_kokkos::potential_energy(theirs));
}

void race_flows(double seconds, example::hydro::Grid grid, int about_steps) {
  const double end = about_steps * example::hydro::courant * grid.dx() / 2.33;
  const example::hydro::Simulation ours(Space{}, grid);
  const in_kokkos::Flow theirs(grid);
  const std::string row = "hydrodynamics, " + std::to_string(theirs.u.size() / 5) + " cells";
  race(
      table, row, seconds, [&] { ours.run(end); }, [&] { in_kokkos::carry_wave(theirs, end); },
      ours.run(end).steps);
  check_same(row, ours.verdict().error, in_kokkos::mean_error(theirs, end));
}

int run(int count, char** words) {
  const Kokkos::ScopeGuard kokkos(count, words);
  const double seconds = count > 1 ? std::stod(words[1]) : 1;
  race_melts(seconds, 10, 100);
  race_flows(seconds, {.blocks = 2, .side = 8}, 100);
  if (count > 2) return 0;
  race_melts(seconds, 64, Space::Memory::host_accessible ? 8 : 24);
  race_flows(seconds, {.blocks = 7, .side = 16}, 10);
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
