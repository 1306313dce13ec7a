// A swarm over ranks gives the very run that it gives on one process.

#include "ranks_support.hpp"
#include "swarm_support.hpp"

using test::Terrain;

namespace {

/// A team objective, so that a GPU's lanes must also be the same.
using Function = test::TeamLandscape<double>;

/// The host's one lane is enough for the host's spaces, and is compiled once for both.
template <class Space>
using Reference = std::conditional_t<std::same_as<Space, rf::Checked>, rf::OpenMP, Space>;

}  // namespace

TEST_CASE_TEMPLATE("a swarm over ranks gives one process's result", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  for (const rf::Topology topology : {rf::Topology::global, rf::Topology::ring}) {
    for (const Index particles : {1, 2, 4, 23}) {
      rf::SwarmOptions options = test::swarm_options(particles, 5, 12);
      options.topology = topology;
      options.guess = Doubles(5, 0.9);
      options.lanes = std::same_as<Space, rf::Checked> ? 1 : 0;
      rf::ParticleSwarm spread(space, options);
      rf::ParticleSwarm whole(Reference<Space>{}, options);
      for (const Terrain terrain : {Terrain::holed, Terrain::flat, Terrain::needle}) {
        INFO(particles, " particles on terrain ", static_cast<int>(terrain));
        test::check_same(spread.minimize(Function{terrain}), whole.minimize(Function{terrain}));
      }
      test::check_same(spread.resume(Function{Terrain::needle}, {.max_iterations = 3}),
                       whole.resume(Function{Terrain::needle}, {.max_iterations = 3}));
      for (int round = 0; round < 3; ++round) {
        test::ask_and_tell(spread, Terrain::needle);
        test::ask_and_tell(whole, Terrain::needle);
      }
      test::check_same(spread.result(), whole.result());
    }
  }
}

TEST_CASE_TEMPLATE("any rank may cancel a swarm, and all must agree on its options", Space,
                   ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  rf::SwarmOptions options = test::swarm_options(3, 2, 100);
  rf::ParticleSwarm swarm(space, options);
  rf::Monitor<rf::SwarmProgress> only_last;
  if (test::is_last())
    only_last = {4, [](const rf::SwarmProgress& seen) { return seen.iterations < 8; }};
  const rf::SwarmResult cut = swarm.minimize(Function{}, only_last);
  CHECK(cut.status == rf::SwarmStatus::cancelled);
  CHECK(cut.history.size() == 9);
  CHECK(test::same_bits_everywhere(cut.history));
  CHECK(test::same_bits_everywhere(cut.position));

  const Doubles values(swarm.ask().extent(0) + (test::is_last() ? 1 : 0));
  CHECK_ERROR(swarm.tell(values), test::from_last("ParticleSwarm: tell needs a value for each"));
  options.seed = space.rank();
  if (space.size() > 1)
    CHECK_ERROR(rf::ParticleSwarm(space, options), "those of rank 1 differ from rank 0's");
}
