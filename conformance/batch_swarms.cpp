#include "swarm_support.hpp"

namespace batch_swarms {

/// A bowl, but for problem 2, whose every evaluation fails.
struct Terrains {
  REFRAIN_FUNCTION static test::Terrain of(Index problem) {
    return problem == 2 ? test::Terrain::failing : test::Terrain::bowl;
  }
  REFRAIN_FUNCTION double operator()(const rf::Position<double>& x, Index problem) const {
    return test::Landscape<double>{of(problem)}(x);
  }
};

}  // namespace batch_swarms

TEST_CASE_TEMPLATE("each swarm of a batch goes as one with its seed would alone", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const rf::Topology topology : {rf::Topology::global, rf::Topology::ring}) {
    rf::SwarmOptions<> options = test::swarm_options(19, 3, 40);
    options.topology = topology;
    options.stop.target = 1e-3;
    const auto results = rf::SwarmBatch(space, 6, options).minimize(batch_swarms::Terrains{});
    REQUIRE(results.size() == 6);
    for (Index k = 0; k < 6; ++k, ++options.seed) {
      const auto alone = rf::ParticleSwarm(rf::OpenMP{}, options)
                             .minimize(test::Landscape<double>{batch_swarms::Terrains::of(k)});
      CHECK(results[k].status == alone.status);
      CHECK(results[k].evaluations == alone.evaluations);
      CHECK(results[k].history.size() == alone.history.size());
      CHECK(results[k].history.back() == results[k].value);
      for (int d = 0; d < 3; ++d)  // a GPU contracts the moves' products
        CHECK(results[k].position[d] == doctest::Approx(alone.position[d]).epsilon(1e-9));
    }
    CHECK(results[2].status == rf::SwarmStatus::no_finite_value);
    CHECK(results[0].iterations != results[1].iterations);
  }
}

TEST_CASE_TEMPLATE("restarts from many seeds need no number, and may be none", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::SwarmOptions<> options = test::swarm_options(16, 5, 30);
  const test::TeamLandscape<double> bowl;
  const auto results = rf::SwarmBatch(space, 3, options).minimize(bowl);
  for (const rf::SwarmResult<>& result : results) {
    CHECK(result.value < 0.1);
    CHECK(result.value == doctest::Approx(test::value_at(bowl.terrain, result.position)));
  }
  CHECK(results[0].position != results[1].position);
  CHECK(rf::SwarmBatch(space, 0, options).minimize(bowl).empty());
  CHECK_ERROR(rf::SwarmBatch(space, -1, options), "the number of swarms");
}
