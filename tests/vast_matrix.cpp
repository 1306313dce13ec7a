#include "support.hpp"

namespace {

/// Row i has the columns from i on, round the end, and entry k has the value 1 + k % 3.
struct FillBand {
  Index rows, width;
  rf::View<Index*, rf::CudaMemory> offsets;
  rf::View<int*, rf::CudaMemory> columns;
  rf::View<float*, rf::CudaMemory> values;

  REFRAIN_FUNCTION void operator()(Index k) const {
    if (k % width == 0) offsets(k / width + 1) = k + width;
    columns(k) = static_cast<int>((k / width + k % width) % rows);
    values(k) = static_cast<float>(1 + k % 3);
  }
};

struct CountWrongRows {
  rf::SparseMatrix<float, rf::CudaMemory> a;
  Index width;

  REFRAIN_FUNCTION void operator()(const rf::Cuda::Team& team, Index& wrong) const {
    const Index i = team.index();
    Index expected = 0;
    for (Index k = 0; k < width; ++k)
      expected += (1 + (i * width + k) % 3) * ((i + k) % a.rows() % 7);
    const float row = a.times(team, i, [](Index j) { return static_cast<float>(j % 7); });
    wrong += row == static_cast<float>(expected) ? 0 : 1;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a SparseMatrix holds over 2^31 entries" * doctest::test_suite("huge"), Space,
                   rf::Cuda) {
  const Space space;
  constexpr Index rows = 2'200'000, width = 1000;
  FillBand band{rows, width, {space, "offsets", rows + 1}, {}, {}};
  const std::string refusal =
      test::error_from([&] { rf::View<char*, rf::CudaMemory>(space, "room", 17 * rows * width); });
  if (refusal != "no error") {
    MESSAGE("SKIPPED: this GPU has under 38 GB free");
    return;
  }
  band.columns = {space, "columns", rows * width};
  band.values = {space, "values", rows * width};
  rf::parallel_for(space, "fill", rows * width, band);
  const rf::SparseMatrix a(space, band.offsets, band.columns, band.values);
  CHECK(a.nonzeros() == 2'200'000'000);
  Index wrong = -1;
  rf::parallel_reduce(space, "check", rf::Teams(rows, a.lanes()), CountWrongRows{a, width}, wrong);
  CHECK(wrong == 0);
}
