// The choice of a lowering is plain host code, so it is tested without a GPU.

#include <refrain/cuda/batch_choice.hpp>
#include <refrain/cuda_graph/choice.hpp>

#include "support.hpp"

using rf::detail::cuda::Choice;
using rf::detail::cuda::choose;
using rf::detail::cuda::Situation;

namespace {

Situation on_h100(Index threads, rf::Cost cost = rf::Cost::light, int registers = 64) {
  return {.device = {.multiprocessors = 132, .clusters = true, .cooperative_launch = true},
          .obstacle = {},
          .cost = cost,
          .threads = threads,
          .kernel = {.max_threads = std::min(65'536 / registers / 128 * 128, 1024),
                     .registers = registers},
          .resident_blocks = 132,
          .cluster_blocks = 16};
}

bool says(const Situation& situation, const std::string& text) {
  return choose(situation).plan().reason.find(text) != std::string::npos;
}

}  // namespace

TEST_CASE("a fused kernel grows from a block to a cluster to a grid") {
  CHECK(choose(on_h100(1024)).plan().reason ==
        "one kernel, as one block of 512 threads, for light steps up to 1024 threads wide, in 64 "
        "registers");
  CHECK(choose(on_h100(4096)).shape.one_cluster);
  CHECK(says(on_h100(1'000'000), "a grid of 132 blocks of 1024 threads"));
}

TEST_CASE("a program that reduces large values spreads sooner") {
  Situation situation = on_h100(10'000);
  CHECK(choose(situation).shape.one_cluster);
  situation.reduction_bytes = 120;
  CHECK(says(situation, "a grid of 53 blocks of 192 threads"));
}

TEST_CASE("the costlier the bodies, the sooner they spread over the multiprocessors") {
  using enum rf::Cost;
  CHECK(says(on_h100(512, moderate), "one block of 512 threads"));
  CHECK(says(on_h100(1024, moderate), "a cluster of 8 blocks of 128 threads"));
  CHECK(says(on_h100(16'384, moderate), "a grid of 86 blocks of 192 threads"));
  CHECK(says(on_h100(128, unknown), "one block of 128 threads"));
  CHECK(says(on_h100(1024, unknown), "a cluster of 16 blocks of 64 threads"));
  CHECK(says(on_h100(4096, unknown), "a grid of 32 blocks of 128 threads"));
  CHECK(says(on_h100(1024, costly), "a grid of 32 blocks of 32 threads"));
  CHECK(says(on_h100(4096, unknown, 146), "a grid of 32 blocks of 128 threads"));
  CHECK(says(on_h100(1'000'000, unknown, 255), "a grid of 132 blocks of 256 threads"));
}

TEST_CASE("automatic takes the graph where a step runs better alone, and says which") {
  Situation situation = on_h100(100'000, rf::Cost::unknown, 255);
  std::string cause;
  SUBCASE("registers") {
    situation.steps = {{"flux", 100'000, false, 255, 256}, {"walls", 30'000, false, 32, 2048}};
    CHECK(needs_survey(situation));
    CHECK(choose(situation).kind == Choice::Kind::fused);
    situation.steps.push_back({"update", 100'000, false, 40, 1536});
    cause = R"(step "update" takes several waves, and a multiprocessor holds 1536 threads)";
  }
  SUBCASE("a long, slight step") {
    situation = on_h100(1 << 24, rf::Cost::unknown, 72);
    situation.steps = {{"copy", 1 << 20, false, 16, 2048}, {"frontier", 1 << 24, true, 16, 2048}};
    CHECK(choose(situation).kind == Choice::Kind::fused);
    situation.steps[0].threads = 1 << 24;
    cause = R"(step "copy")";
  }
  SUBCASE("a step that may be narrow") {
    situation = on_h100(1 << 20, rf::Cost::unknown, 72);
    situation.steps = {{"frontier", 1 << 20, true, 32, 2048}};
    CHECK(choose(situation).kind == Choice::Kind::fused);
    situation.kernel.max_threads = 512;
    cause = R"(step "frontier")";
  }
  SUBCASE("a hungry step that was taken for light") {
    situation = on_h100(1024);
    CHECK(!needs_survey(situation));
    situation.kernel.stack_bytes = 900;
    CHECK(needs_survey(situation));
    situation.steps = {{"product", 1024, false, 220, 256}};
    cause = R"(step "product" needs 220 registers)";
  }
  SUBCASE("tiles") { situation.tiled_step = "smooth", cause = R"(step "smooth" is so large)"; }
  SUBCASE("a scan") { situation.scanned = 1 << 22, cause = "a scan of 4194304"; }
  CHECK(choose(situation).kind == Choice::Kind::graph);
  CHECK(says(situation, cause));
  situation.requested = rf::Lowering::fused;
  CHECK(choose(situation).kind == Choice::Kind::fused);
}

TEST_CASE("a fused launch is legal at every size, on a large GPU or a small one") {
  for (const int resident : {1, 7, 132, 600}) {
    for (const int cluster : {0, 1, 8, 16}) {
      for (Index threads = 0; threads < Index{1} << 40; threads += threads / 3 + 1) {
        const auto cost = static_cast<rf::Cost>(threads % 4);
        const bool lean = cost <= rf::Cost::moderate;
        Situation situation =
            on_h100(threads, cost, lean ? 64 : 32 + static_cast<int>(threads % 223));
        situation.device.multiprocessors = situation.resident_blocks = resident;
        situation.cluster_blocks = cluster;
        const auto shape = choose(situation).shape;
        const int most = shape.one_cluster   ? cluster
                         : shape.cooperative ? std::min(resident, 192)
                                             : 1;
        const bool legal = shape.threads % 32 == 0 &&
                           shape.threads >= (lean && shape.cooperative ? 192 : 32) &&
                           shape.threads <= situation.kernel.max_threads && shape.blocks >= 1 &&
                           shape.blocks <= most;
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

TEST_CASE("under racecheck, teams wider than a warp are fused only by force") {
  Situation situation = on_h100(100);
  situation.device.fused_wide_teams = false;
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

TEST_CASE("a batch has a block for each problem, unless they are few and wide") {
  const auto batch = [](Index problems, Index threads, rf::Cost cost,
                        std::vector<rf::Teams> teams = {}) {
    return rf::detail::cuda::choose_batch({.problems = problems,
                                           .multiprocessors = 132,
                                           .cost = cost,
                                           .threads = threads,
                                           .teams = std::move(teams),
                                           .shared_bytes = 1000,
                                           .kernel = {.max_threads = 512}});
  };
  CHECK(batch(1, 0, rf::Cost::light).shape.threads == 32);
  CHECK(batch(100, 256, rf::Cost::light).shape.threads == 256);
  CHECK(batch(10'000, 256, rf::Cost::light).shape.threads == 128);
  CHECK(batch(10'000, 256, rf::Cost::unknown).shape.threads == 256);
  CHECK(batch(10'000, 600, rf::Cost::unknown).shape.threads == 320);
  CHECK(batch(1000, 100'000, rf::Cost::light).obstacle.empty());
  CHECK(batch(10, 100'000, rf::Cost::light).obstacle.find("they are few") != std::string::npos);
  const rf::Teams wide = rf::Teams(1, 96).with_scratch<double>(100);
  CHECK(batch(10'000, 96, rf::Cost::light, {wide}).shape.threads == 96);
  CHECK(batch(5, 96, rf::Cost::light, {wide}).shape.shared_bytes == 800 + 3 * 16);
  CHECK(batch(5, 96, rf::Cost::light, {wide.with_scratch<double>(100)}).obstacle.find("scratch") !=
        std::string::npos);
}
