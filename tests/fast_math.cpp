// Built with -ffast-math, as many users' models are.

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <refrain/refrain.hpp>

namespace rf = refrain;

TEST_CASE("a swarm sees failed evaluations under -ffast-math") {
  rf::ParticleSwarm swarm(rf::OpenMP{},
                          {.lower = {-1}, .upper = {1}, .stop = {.max_iterations = 100}});
  for (const char* text : {"nan", "inf", "-inf"}) {
    const double failure = std::stod(text);
    const rf::SwarmResult half =
        swarm.minimize([&](const rf::Position<>& x) { return x[0] < 0.5 ? failure : x[0]; });
    CHECK(half.status == rf::SwarmStatus::iteration_limit);
    CHECK(half.value == doctest::Approx(0.5).epsilon(1e-4));
    CHECK(half.failed_evaluations > 0);

    const rf::SwarmResult all = swarm.minimize([&](const rf::Position<>&) { return failure; });
    CHECK(all.status == rf::SwarmStatus::no_finite_value);
    CHECK(all.failed_evaluations == all.evaluations);
  }
}
