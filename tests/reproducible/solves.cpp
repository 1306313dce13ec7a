#include <dlfcn.h>

#include "cases.hpp"

namespace {

/// A new queue. The test that calls this is run once for each way to set the space up.
template <class Space>
Space each_way() {
  typename Space::Options options;
  if constexpr (requires { options.threads; }) {
    SUBCASE("1 thread") { options.threads = 1; }
    SUBCASE("3 threads") { options.threads = 3; }
    SUBCASE("16 threads") { options.threads = 16; }
  } else if constexpr (requires { options.lowering; }) {
    SUBCASE("graph") { options.lowering = decltype(options.lowering)::graph; }
    SUBCASE("fused") { options.lowering = decltype(options.lowering)::fused; }
  } else if constexpr (requires { options.trials; }) {
    options.trials = false;
  }
  return Space(options);
}

template <class Space, class Solver>
std::uint64_t hash_by(const Space& space, Solver solver, const test::System& system) {
  return test::hash_of(test::solution(space, std::move(solver), system.b));
}

template <class Space>
std::uint64_t cg_hash(const Space& space, const test::System& system) {
  const rf::SparseMatrix a(space, system.a);
  return hash_by(space, rf::ConjugateGradient(space, a, rf::Jacobi(space, a)), system);
}

template <class Space>
std::uint64_t bicgstab_hash(const Space& space, const test::System& system) {
  const rf::SparseMatrix a(space, system.a);
  return hash_by(space, rf::BiCGStab(space, a, rf::Jacobi(space, a)), system);
}

}  // namespace

TEST_CASE_TEMPLATE("each solver gives the bits that it gives everywhere", Space, ALL_SPACES) {
  const Space space = each_way<Space>();
  const test::System symmetric = test::with_random_side(test::ragged_matrix(0));
  CHECK(cg_hash(space, symmetric) == test::hash_by_cg);
  CHECK(bicgstab_hash(space, test::with_random_side(test::ragged_matrix(0.1))) ==
        test::hash_by_bicgstab);

  const rf::SparseMatrix a(space, symmetric.a);
  CHECK(hash_by(space, rf::MINRES(space, a, rf::Chebyshev(space, a)), symmetric) ==
        test::hash_by_minres);
  const test::System flow = test::with_random_side(test::convection(30, 0.3));
  CHECK(hash_by(space,
                rf::GMRES(space, rf::SparseMatrix(space, flow.a), rf::NoPreconditioner{},
                          rf::Restart<12>{}),
                flow) == test::hash_by_gmres);
}

#ifndef BRIEF
TEST_CASE_TEMPLATE("so does one in floats on a CsrView, alone and in a batch", Space, ALL_SPACES) {
  using rf::detail::upload;
  const Space space = each_way<Space>();
  const test::System system = test::with_random_side<float>(test::ragged_matrix(0));
  const rf::CsrView a(test::upload(space, system.a.offsets),
                      test::upload(space, system.a.column_indices),
                      upload<float>(space, "values", system.a.values));
  CHECK(a.lanes() > 1);
  CHECK(hash_by(space, rf::ConjugateGradient(space, a, rf::Jacobi(space, a), {.rtol = 1e-2}),
                system) == test::hash_in_floats);

  const rf::BatchMatrix batch(space, a, 2);
  using Columns = rf::View<float**, typename Space::Memory, rf::LayoutLeft>;
  const Columns b(space, "b", a.rows(), 2), x(space, "x", a.rows(), 2);
  const auto second = [](const Columns& both) -> test::Vector<Space, float> {
    return rf::subview(both, rf::whole, 1);
  };
  rf::deep_copy(space, second(b), upload<float>(space, "second b", system.b));
  rf::ConjugateGradient(space, batch, rf::Jacobi(space, batch), {.rtol = 1e-2}).solve(b, x);
  const std::vector<float> entries = test::download(space, second(x));
  CHECK(test::hash_of({entries.begin(), entries.end()}) == test::hash_in_floats);
}
#endif

TEST_CASE_TEMPLATE("public matrices give the bits that they give everywhere" *
                       doctest::test_suite("data"),
                   Space, ALL_SPACES) {
  const Space space = each_way<Space>();
  CHECK(cg_hash(space, test::public_system("bcsstk18")) == test::hash_of_bcsstk18);
  CHECK(bicgstab_hash(space, test::public_system("add20")) == test::hash_of_add20);
}

TEST_CASE("a binned norm neither overflows nor underflows") {
  for (int power = -1074; power < 1021; ++power) {
    rf::detail::BinnedNorm first, second;
    first.add(std::ldexp(3.0, power));
    second.add(std::ldexp(-4.0, power));
    second.add(0);
    CHECK((first + second).value() == std::ldexp(5.0, power));
  }
}

#ifdef ORDINARY_PLUGIN
TEST_CASE("a program with files of both kinds cannot solve" * doctest::skip()) {
  const rf::OpenMP space;
  const rf::SparseMatrix a(space, rf::poisson2d(3));
  const rf::Jacobi m(space, a);
  REQUIRE(dlopen(ORDINARY_PLUGIN, RTLD_NOW) != nullptr);
  CHECK_ERROR(rf::ConjugateGradient(space, a, m), "with REFRAIN_REPRODUCIBLE and some without");
  CHECK_ERROR(rf::SparseMatrix(space, rf::poisson2d(3)), "SparseMatrix: some of this program's");
}
#endif
