#include "files.hpp"
#include "systems.hpp"

using rf::SolveStatus;
using test::By, test::With;

namespace {

struct PublicSystem {
  std::map<std::string, std::string> row;
  rf::HostMatrix a;
  Doubles b;

  /// Whatever the status, it must be true to the residual.
  template <class Space>
  rf::SolveResult solve(const Space& space, const test::How& how,
                        const rf::SolveOptions& options = {}) const {
    const auto solved = test::solve(space, a, b, options, how);
    const double residual = test::true_residual(a, b, solved.x);
    CHECK((solved.status == SolveStatus::converged) == (solved.weighted_residual <= 1e-8));
    CHECK(solved.relative_residual <= solved.weighted_residual);
    // A row's residual is summed plainly unless that would leave under seven digits.
    CHECK(std::fabs(solved.relative_residual - residual) <= 1e-5 * residual);
    return {solved.status, solved.iterations, solved.relative_residual};
  }
};

std::vector<PublicSystem> public_systems(bool positive_definite) {
  std::vector<PublicSystem> systems;
  for (const auto& row : test::read_table(test::data_file("matrices/reference.tsv"))) {
    if ((row.at("kind") == "spd") != positive_definite) continue;
    const rf::HostMatrix a = rf::read_matrix_market(test::data_file("matrices/" + row.at("file")));
    CHECK(std::ssize(a.values) == std::stol(row.at("nnz")));
    systems.push_back({row, a, test::product(a, Doubles(a.rows, 1))});
  }
  REQUIRE(!systems.empty());
  return systems;
}

/// The most entries times iterations that a solve may cost on a space, in a second or two.
template <class Space>
constexpr double affordable = rf::detail::CheckingMemory<typename Space::Memory> ? 1e7
                              : Space::Memory::host_accessible                   ? 3e8
                                                                                 : 1e10;

}  // namespace

TEST_CASE_TEMPLATE("CG matches the reference on public matrices" * doctest::test_suite("huge data"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const PublicSystem& system : public_systems(true)) {
    for (const With with : test::every_preconditioner) {
      const std::string& file = system.row.at("file");
      const std::string& reference =
          system.row.at(with == With::nothing ? "cg_iterations" : "jacobi_cg_iterations");
      INFO(file, " with preconditioner ", static_cast<int>(with));
      if (reference != "-" &&
          std::stod(reference) * static_cast<double>(system.a.values.size()) > affordable<Space>) {
        MESSAGE("SKIPPED: a solve that is too slow on this space");
        continue;
      }
      const rf::SolveResult result = system.solve(space, {with});
      // Without a preconditioner the reference stops with entries of x wrong by 1.
      if (with == With::nothing && file == "bcsstk18.mtx") {
        CHECK(result.status == SolveStatus::iteration_limit);
        continue;
      }
      CHECK((result.status == SolveStatus::converged ||
             (reference == "-" && result.status == SolveStatus::stagnated)));
      if (reference == "-") continue;
      const double ratio = static_cast<double>(result.iterations) / std::stod(reference);
      if (with == With::nothing) CHECK((0.85 <= ratio && ratio <= 2.25));
      if (with == With::jacobi) CHECK(std::fabs(ratio - 1) <= 0.05);
      if (with == With::chebyshev) CHECK(ratio <= 1);
    }
  }
}

TEST_CASE_TEMPLATE("the other public matrices are solved, or get their true reason" *
                       doctest::test_suite("huge data"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const PublicSystem& system : public_systems(false)) {
    INFO(system.row.at("file"));
    if (system.row.at("kind") == "nonsymmetric") {
      for (const With with : test::every_preconditioner)
        if (with == With::jacobi || system.a.rows < 1000 || affordable<Space> > 1e8)
          CHECK(system.solve(space, {with, By::bicgstab}).status == SolveStatus::converged);
    } else {
      CHECK(system.solve(space, {}).status == SolveStatus::matrix_not_positive_definite);
      CHECK(system.solve(space, {.by = By::bicgstab}, {.max_iterations = 20}).status ==
            SolveStatus::iteration_limit);
    }
    if (system.row.at("kind") == "indefinite")
      CHECK_ERROR(system.solve(space, {With::jacobi}), "is zero or absent");
  }
}

TEST_CASE_TEMPLATE("a status is true to the residual at the limit of rounding" *
                       doctest::test_suite("huge data"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::HostMatrix a = rf::read_matrix_market(test::data_file("matrices/nos7.mtx"));
  const Doubles b(a.rows, 1);
  for (const double rtol : {1e-7, 1e-8, 1e-9, 1e-11}) {
    const auto solved = test::solve(space, a, b, {.rtol = rtol}, {With::jacobi});
    const double residual = test::true_residual(a, b, solved.x);
    CHECK((solved.status == SolveStatus::converged) == (residual <= rtol));
    CHECK(solved.relative_residual == doctest::Approx(residual).epsilon(1e-2).scale(0));
  }
}
