// The choice of a lowering is plain host code, so it is tested without a GPU.

#include <refrain/cuda_graph/choice.hpp>

#include "support.hpp"

using rf::detail::cuda::Choice;
using rf::detail::cuda::choose;
using rf::detail::cuda::Situation;

namespace {

Situation on_h100(Index threads) {
  return {.device = {.multiprocessors = 132, .clusters = true, .cooperative_launch = true},
          .obstacle = {},
          .threads = threads,
          .resident_blocks = 132,
          .cluster_blocks = 16};
}

}  // namespace

TEST_CASE("a fused kernel grows from a block to a cluster to a grid") {
  CHECK(choose(on_h100(1024)).plan().reason == "one kernel, as one block of 512 threads");
  CHECK(choose(on_h100(4096)).shape.one_cluster);
  CHECK(choose(on_h100(1'000'000)).plan().reason ==
        "one kernel, as a grid of 132 blocks of 1024 threads");
}

TEST_CASE("a costly body spreads over more multiprocessors sooner") {
  const auto reason_for = [](Index threads) {
    Situation situation = on_h100(threads);
    situation.costly = true;
    return choose(situation).plan().reason;
  };
  CHECK(reason_for(512) == "one kernel, as one block of 512 threads");
  CHECK(reason_for(1024) == "one kernel, as a cluster of 8 blocks of 128 threads");
  CHECK(reason_for(16'384) == "one kernel, as a grid of 86 blocks of 192 threads");
}

TEST_CASE("a fused launch is legal at every size, on a large GPU or a small one") {
  for (const int resident : {1, 7, 132, 600}) {
    for (const int cluster : {0, 1, 8, 16}) {
      for (Index threads = 0; threads < Index{1} << 40; threads += threads / 3 + 1) {
        Situation situation = on_h100(threads);
        situation.device.multiprocessors = situation.resident_blocks = resident;
        situation.cluster_blocks = cluster;
        const auto shape = choose(situation).shape;
        const int most = shape.one_cluster   ? cluster
                         : shape.cooperative ? std::min(resident, 192)
                                             : 1;
        const bool legal = shape.threads % 32 == 0 &&
                           shape.threads >= (shape.cooperative ? 192 : 32) &&
                           shape.threads <= 1024 && shape.blocks >= 1 && shape.blocks <= most;
        REQUIRE_MESSAGE(legal, threads, " threads gave ", shape.blocks, " x ", shape.threads);
      }
    }
  }
}

TEST_CASE("each obstacle gives a graph, or an error if fusion was forced") {
  Situation situation = on_h100(1'000'000);
  std::string obstacle;
  SUBCASE("the program's own") {
    situation.obstacle = "one of its steps is a recording", obstacle = "recording";
  }
  SUBCASE("no room") { situation.resident_blocks = 0, obstacle = "does not fit"; }
  SUBCASE("no cooperation") {
    situation.device.cooperative_launch = false, obstacle = "cooperative launch";
  }
  SUBCASE("MPS") {
    situation.device.shared_by_mps = situation.in_node_body = true, obstacle = "MPS";
  }
  CHECK(choose(situation).kind == Choice::Kind::graph);
  CHECK(choose(situation).plan().reason.find(obstacle) != std::string::npos);
  situation.requested = rf::Lowering::fused;
  CHECK_ERROR(choose(situation), obstacle);
}

TEST_CASE("without named barriers, teams wider than a warp are fused only by force") {
  Situation situation = on_h100(100);
  situation.device.named_barriers = false;
  situation.teams = {rf::Teams(1, 32)};
  CHECK(choose(situation).kind == Choice::Kind::fused);
  situation.teams = {rf::Teams(1, 33)};
  situation.shared_bytes = 1024;
  CHECK(choose(situation).kind == Choice::Kind::graph);
  situation.requested = rf::Lowering::fused;
  CHECK(choose(situation).kind == Choice::Kind::fused);
}

TEST_CASE("a kernel time limit stops automatic fusion only") {
  Situation situation = on_h100(100);
  situation.device.kernel_time_limit = true;
  CHECK(choose(situation).kind == Choice::Kind::graph);
  situation.requested = rf::Lowering::fused;
  CHECK(choose(situation).kind == Choice::Kind::fused);
}
