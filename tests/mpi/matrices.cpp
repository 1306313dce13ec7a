// The distributed product.

#include <set>

#include "ranks_support.hpp"

namespace {

std::set<int> addressees;

/// Rows of up to 9 entries anywhere, some of them twice in a column, and if asked, two full rows.
rf::HostMatrix scattered_matrix(Index rows, bool with_full_rows) {
  std::mt19937 random(5);
  rf::HostMatrix a{.rows = rows, .columns = rows};
  for (Index i = 0; i < rows; ++i) {
    const bool full = with_full_rows && (i == 1 || i == rows - 1);
    const Index length = full ? rows : static_cast<Index>(random() % 10);
    for (Index k = 0; k < length; ++k) {
      a.column_indices.push_back(static_cast<int>(full ? k : static_cast<Index>(random() % rows)));
      a.values.push_back(static_cast<double>(random() % 9) - 4);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

}  // namespace

// Through MPI's profiling interface, the tests see whom the library writes to.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag,
                         MPI_Comm communicator, MPI_Request* request) {
  addressees.insert(to);
  return PMPI_Isend(data, count, type, to, tag, communicator, request);
}

TEST_CASE_TEMPLATE("a product is the plain one in any split, also after an update", Space,
                   ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  for (rf::HostMatrix whole : {rf::tridiagonal(0), rf::tridiagonal(2), rf::poisson3d(7),
                               scattered_matrix(301, false), scattered_matrix(17'000, true)}) {
    Doubles v(whole.rows);
    for (Index i = 0; i < whole.rows; ++i) v[i] = static_cast<double>(i % 13);  // sums are exact
    for (const test::Split split : test::every_split) {
      const rf::Range own = test::own_rows(whole.rows, split);
      const auto a = test::Rows(whole, own).on(space);
      CHECK(a.first_row() == own.begin);
      CHECK(a.global_rows() == whole.rows);
      const auto in = test::upload(space, test::part_of(v, own));
      const test::Vector<Space, double> out(space, "out", a.rows());
      const rf::Recording multiply =
          rf::record(space, "multiply", [&] { a.apply(space, in, out); });
      multiply.launch();
      CHECK(test::joined(test::download(space, out)) == test::product(whole, v));

      for (double& value : whole.values) value = 1 - value;
      a.update(space, test::upload(space, test::Rows(whole, own).values));
      multiply.launch();
      CHECK(test::joined(test::download(space, out)) == test::product(whole, v));
    }
  }
}

TEST_CASE("a product writes only to the ranks that read its rows") {
  const auto space = test::world<rf::OpenMP>();
  const auto a = test::Rows(rf::poisson2d(10), space.share(100)).on(space);
  const test::Vector<rf::OpenMP, double> in(space, "in", a.rows()), out(space, "out", a.rows());
  addressees.clear();
  a.apply(space, in, out);
  std::set<int> neighbours{space.rank() - 1, space.rank() + 1};
  neighbours.erase(-1);
  neighbours.erase(space.size());
  CHECK(addressees == neighbours);
}

TEST_CASE("a column beyond 32 bits is not cut short") {
  const auto space = test::world<rf::OpenMP>();
  test::Rows rows(rf::tridiagonal(20), space.share(20));
  if (test::is_last()) rows.columns.back() += Index{1} << 32;
  CHECK_ERROR(rows.on(space),
              test::from_last("DistributedMatrix: row 19 (counting from 0) has column "
                              "4294967315, which is not between 0 and 19"));
}

static_assert(std::same_as<rf::DistributedMatrix<double>,
                           rf::DistributedMatrix<double, rf::DefaultSpace::Memory>>);
