#include <numeric>

#include "files.hpp"
#include "systems.hpp"

using test::With;

TEST_CASE_TEMPLATE("CG matches the reference on public matrices" * doctest::test_suite("huge data"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const auto table = test::read_table(test::data_file("matrices/reference.tsv"));
  REQUIRE(!table.empty());
  for (const auto& row : table) {
    if (row.at("kind") != "spd") continue;
    const rf::HostMatrix a = rf::read_matrix_market(test::data_file("matrices/" + row.at("file")));
    CHECK(std::ssize(a.values) == std::stol(row.at("nnz")));
    std::vector<double> b(a.rows);
    for (Index i = 0; i < a.rows; ++i)
      b[i] = std::accumulate(a.values.begin() + a.offsets[i], a.values.begin() + a.offsets[i + 1],
                             0.0);

    for (const With with : {With::nothing, With::jacobi}) {
      const std::string& reference =
          row.at(with == With::jacobi ? "jacobi_cg_iterations" : "cg_iterations");
      if (rf::detail::CheckingMemory<typename Space::Memory> && reference != "-" &&
          std::stod(reference) * static_cast<double>(a.values.size()) > 1e9) {
        MESSAGE("SKIPPED: a solve that would take minutes with checks, on ", row.at("file"));
        continue;
      }
      const auto solved = test::solve(space, a, b, {}, with);
      const double residual = test::true_residual(a, b, solved.x);
      INFO(row.at("file"), ": ", solved.iterations, " iterations against ", reference);
      CHECK((solved.status == rf::SolveStatus::converged) == (residual <= 1e-8));
      // Extended precision has 11 more bits, which leaves three good digits on the worst matrix.
      CHECK(std::fabs(solved.relative_residual - residual) <= 1e-3 * residual + 1e-18);
      if (reference == "-") continue;
      CHECK(solved.status == rf::SolveStatus::converged);
      CHECK(std::fabs(static_cast<double>(solved.iterations) / std::stod(reference) - 1) <= 0.15);
    }
  }
}
