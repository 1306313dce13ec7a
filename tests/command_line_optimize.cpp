#include "../cli/standard_functions.hpp"
#include "command_line.hpp"

using test::Ran, test::check_refused, test::refrain_with;

TEST_SUITE_BEGIN("command line");

TEST_CASE_TEMPLATE("optimize finds the least value of each function", Space, ALL_SPACES) {
  for (const auto& problem : rf::standard::problems) {
    INFO(problem.name);
    const Ran ran = refrain_with("optimize " + std::string(problem.name) +
                                 " --dimensions 2 --particles 200 --iterations 500 --topology ring"
                                 " --json --backend " +
                                 std::string(Space::name()));
    CHECK(ran.status == 0);
    const nlohmann::json report = ran.json();
    CHECK(report.size() == 8);
    CHECK(report.at("status") == "iteration_limit");
    CHECK(report.at("iterations") == 500);
    CHECK(report.at("evaluations") == 200 * 501);
    CHECK(report.at("backend") == std::string(Space::name()));
    CHECK(report.at("lowering").is_string());
    CHECK(report.at("solve_seconds") > 0);
    const std::vector<double> x = report.at("best_position");
    const double value = report.at("best_value");
    REQUIRE(x.size() == 2);
    CHECK(value < 1e-3);
    // Schwefel's terms are near 419, so that is the scale of the rounding.
    CHECK(std::fabs(value - problem.function(rf::detail::SoloTeam<>(0), {x.data(), 2})) < 1e-12);
  }
}

#ifdef REFRAIN_HAS_CUDA
TEST_CASE_TEMPLATE("optimize gives one answer in both lowerings", Space, rf::CudaGraph) {
  const std::string search = "optimize rastrigin --iterations 10 --json --lowering ";
  const nlohmann::json graph = refrain_with(search + "graph").json();
  const nlohmann::json fused = refrain_with(search + "fused").json();
  CHECK(graph.at("lowering") == "graph");
  CHECK(fused.at("lowering") == "fused");
  CHECK(graph.at("best_value").get<double>() ==
        doctest::Approx(fused.at("best_value").get<double>()).epsilon(1e-10));
}
#endif

TEST_CASE("optimize repeats a seed on any threads, and heeds the seed and the topology") {
  const auto best = [](const std::string& flags, const std::string& threads) {
    return refrain_with("optimize ackley --iterations 20 --backend openmp --json " + flags,
                        "OMP_NUM_THREADS=" + threads)
        .json()
        .at("best_position");
  };
  const nlohmann::json first = best("--seed 18446744073709551615", "1");
  CHECK(first.size() == 10);
  CHECK(best("--seed 18446744073709551615", "8") == first);
  CHECK(best("--seed 1", "1") != first);
  CHECK(best("--seed 18446744073709551615 --topology ring", "1") != first);
}

TEST_CASE("optimize reports in words without --json") {
  const Ran ran = refrain_with("optimize sphere --iterations 0 --dimensions 12 --backend openmp");
  CHECK(ran.status == 0);
  CHECK(ran.out.starts_with("status         iteration_limit\nbest value "));
  CHECK(ran.out.find("(--json gives all 12)") != std::string::npos);
}

TEST_CASE("optimize refuses bad input, and names the cause") {
  check_refused(refrain_with("optimize"), "FUNCTION is required");
  check_refused(refrain_with("optimize bowl"), "no function \"bowl\"; optimize takes sphere, ");
  check_refused(refrain_with("optimize rosenbrock --dimensions 1"), "at least 2, not 1");
  check_refused(refrain_with("optimize sphere --dimensions 0"), "at least 1, not \"0\"");
  check_refused(refrain_with("optimize sphere --particles 0"), "at least 1, not \"0\"");
  check_refused(refrain_with("optimize sphere --particles 3000000000"), "at most 2000000000");
  check_refused(refrain_with("optimize sphere --iterations 1e3"), "whole number");
  check_refused(refrain_with("optimize sphere --seed -1"), "at least 0, not \"-1\"");
  check_refused(refrain_with("optimize sphere --topology star"), "star not in {global,ring}");
  check_refused(refrain_with("optimize sphere --backend metal"), "no backend \"metal\"");
  check_refused(refrain_with("optimize sphere --backend openmp --lowering fused"), "cuda-graph");
  check_refused(refrain_with("optimize sphere --particles 2000000000 --dimensions 100000"),
                "swarm particles");
}

TEST_SUITE_END();
