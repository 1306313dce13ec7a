#include <algorithm>

#include <refrain/cuda/batch_choice.hpp>

#include "racecheck.hpp"

namespace refrain::detail::cuda {

BatchChoice choose_batch(const BatchNeeds& needs) {
  const auto parts = [](Index whole, Index each) { return (whole + each - 1) / each; };
  const int most = std::min(needs.kernel.max_threads, batch_threads);
  const Index width = std::max<Index>(needs.threads, 1), wave = Index{most} * needs.multiprocessors;

  // A step takes a block this many rounds. Alone on the GPU, a problem's barrier costs about three.
  Index rounds = parts(width, most);
  if (needs.problems * (3 + width / wave) < rounds * parts(needs.problems, needs.multiprocessors))
    return {"each is wide enough for the whole GPU, and they are few"};
  // Once the GPU is full, the joins of light steps take most of its time, and each warp has one.
  if (needs.cost == Cost::light && needs.problems * width > 4 * wave)
    rounds = std::max<Index>(rounds, 2);

  const Index unit = widest_team(needs.teams, most);
  if (unit > warp_size && under_racecheck())
    return {"REFRAIN_RACECHECK withholds the fusion of wide teams"};
  LaunchShape shape{
      .threads = static_cast<int>(std::min(parts(parts(width, rounds), unit), most / unit) * unit)};
  for (const Teams& teams : needs.teams)
    if (TeamLayout(teams, shape.threads).bytes > needs.shared_bytes)
      return {"a team's scratch does not fit in a block's shared memory"};
  shape.shared_bytes = shared_bytes_for(needs.teams, shape.threads, needs.shared_bytes);
  return {{}, shape};
}

}  // namespace refrain::detail::cuda
