// A file for nvcc, if there is one, in which a host space runs code that only the host can.

#include <cmath>

#include "support.hpp"

TEST_CASE("on a host space the objective may be host code") {
  struct Distance {
    std::vector<double> goal;
    double operator()(const rf::Position<double>& x) const { return std::fabs(x[0] - goal.at(0)); }
  };
  rf::ParticleSwarm swarm(rf::OpenMP{}, {.lower = {0}, .upper = {1}, .stop = {.target = 1e-9}});
  CHECK(swarm.minimize(Distance{{0.25}}).position[0] == doctest::Approx(0.25));
}

TEST_CASE("on a host space a scan, a Box and a team may run host code") {
  const rf::OpenMP space;
  std::vector<int> values{1, 2, 3};
  rf::parallel_scan(space, "sums", 3, rf::Sum<int>{},
                    rf::inclusive([&](Index i, int& sum) { sum += values.at(i); },
                                  [&](Index i, int sum) { values.at(i) = sum; }));
  rf::parallel_for(space, "double", rf::MDRange(3, 1), [&](Index i, Index) { values.at(i) *= 2; });
  rf::parallel_for(space, "add", rf::Teams(1, 1), [&](const rf::OpenMP::Team& team) {
    team.for_each(3, [&](int k) { ++values.at(k); });
  });
  CHECK(values == std::vector{3, 7, 13});
}
