#include "../mpi/ranks_support.hpp"
#include "cases.hpp"

namespace {

/// Checks the hash of x however the rows are split, with the solver `make(space, a)`.
template <class Space, class Make>
void check_on_ranks(const test::System& system, const Make& make, std::uint64_t expected) {
  const rf::Mpi<Space> space = test::world<Space>();
  for (const test::Split split : {test::Split::even, test::Split::ragged}) {
    const rf::Range own = test::own_rows(system.a.rows, split);
    const auto a = test::Rows(system.a, own).on(space);
    const Doubles x = test::solution(space, make(space, a), test::part_of(system.b, own));
    CHECK(test::hash_of(test::joined(x)) == expected);
  }
}

constexpr auto make_cg = [](const auto& space, const auto& a) {
  return rf::ConjugateGradient(space, a, rf::Jacobi(space, a));
};
#ifndef BRIEF
constexpr auto make_bicgstab = [](const auto& space, const auto& a) {
  return rf::BiCGStab(space, a, rf::Jacobi(space, a));
};
constexpr auto make_minres = [](const auto& space, const auto& a) {
  return rf::MINRES(space, a, rf::Chebyshev(space, a));
};
#endif

struct AddHarmonic {
  REFRAIN_FUNCTION void operator()(Index i, rf::BinnedSum<double>& sum) const {
    sum += 1 / static_cast<double>(i + 1);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("ranks give a ReproducibleSum one process's bits", Space, SPACE_OF_RANKS) {
  const rf::Mpi<Space> space = test::world<Space>();
  rf::BinnedSum<double> total, expected;
  rf::parallel_reduce(space, "harmonic", space.share(10'001), AddHarmonic{}, total);
  for (Index i = 0; i < 10'001; ++i) AddHarmonic{}(i, expected);
  CHECK(static_cast<double>(total) == expected);
}

TEST_CASE_TEMPLATE("ranks give CG one process's bits", Space, SPACE_OF_RANKS) {
  check_on_ranks<Space>(test::with_random_side(test::ragged_matrix(0)), make_cg, test::hash_by_cg);
}

#ifndef BRIEF
TEST_CASE_TEMPLATE("ranks give other solves one process's bits", Space, SPACE_OF_RANKS) {
  check_on_ranks<Space>(test::with_random_side(test::ragged_matrix(0.1)), make_bicgstab,
                        test::hash_by_bicgstab);
  check_on_ranks<Space>(test::with_random_side(test::ragged_matrix(0)), make_minres,
                        test::hash_by_minres);
}

TEST_CASE_TEMPLATE("ranks give public matrices one process's bits" * doctest::test_suite("data"),
                   Space, SPACE_OF_RANKS) {
  check_on_ranks<Space>(test::public_system("bcsstk18"), make_cg, test::hash_of_bcsstk18);
  check_on_ranks<Space>(test::public_system("add20"), make_bicgstab, test::hash_of_add20);
}
#endif
