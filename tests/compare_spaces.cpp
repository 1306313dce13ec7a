// A file for nvcc, if there is one, so that the GPU's spaces are among those compared.

#include <sstream>

#include <refrain/testing.hpp>

#include "support.hpp"

namespace {

using Outcome = rf::Agreement::Outcome;

std::string text_of(const rf::Agreement& agreement) {
  std::ostringstream text;
  text << agreement;
  return text.str();
}

#define CHECK_SAYS(agreement, text) \
  CHECK_MESSAGE(text_of(agreement).find(text) != std::string::npos, text_of(agreement))

template <class Space>
constexpr bool on_checked = std::same_as<Space, rf::Checked>;

template <class Memory>
struct NumberCells {
  rf::View<double**, Memory> grid;
  REFRAIN_FUNCTION void operator()(Index i, Index j) const {
    grid(i, j) = 0.1 * double(10 * i + j);
  }
};

/// Each space has its own layout. Unless `fusible`, the program has a recording as a step.
template <class Space>
rf::View<double**, typename Space::Memory> numbered(const Space& space, bool fusible) {
  const NumberCells<typename Space::Memory> body{{space, "grid", 3, 4}};
  const auto step = rf::for_step("number", rf::MDRange(3, 4), body);
  const test::Scalar<Space, int> state(space, "state");
  if (fusible)
    rf::run(space, state, step);
  else
    rf::run(space, state, rf::record(space, "fill", [&] { rf::deep_copy(space, body.grid, 1.0); }));
  return body.grid;
}

/// Compares a function that gives `usual`, except on Checked.
template <class T>
rf::Agreement compare_numbers(T usual, T odd, const rf::CompareOptions& options = {}) {
  return rf::compare_spaces(
      [=]<class S>(const S& space) {
        space.fence();
        return on_checked<S> ? odd : usual;
      },
      options);
}

void check_every_space(bool with_gpu) {
  for (const bool fusible : {true, false}) {
    const rf::Agreement agreement =
        rf::compare_spaces([=](const auto& space) { return numbered(space, fusible); });
    CHECK_SAYS(agreement, "the spaces agree\n  openmp (1 thread) is the reference\n");
    CHECK(static_cast<bool>(agreement));
    CHECK_SAYS(agreement, "openmp (5 threads) agrees");
    CHECK_SAYS(agreement, "checked (host) agrees");
    const std::string on_gpu = with_gpu ? "agrees" : "was skipped: ";
    CHECK_SAYS(agreement, "cuda (stream) " + on_gpu);
    CHECK_SAYS(agreement, "cuda-graph (automatic) " + on_gpu);
    CHECK_SAYS(agreement, "cuda-graph (graph) " + on_gpu);
    CHECK_SAYS(agreement, "cuda-graph (fused) " + (fusible ? on_gpu : "was skipped: "));
  }
}

}  // namespace

#ifdef REFRAIN_HAS_CUDA
TEST_CASE_TEMPLATE("compare_spaces runs each lowering on a GPU, and skips one that is refused",
                   Space, rf::CudaGraph) {
  check_every_space(true);
}
#endif

TEST_CASE("compare_spaces lists each space as compared or skipped") {
#ifdef REFRAIN_HAS_CUDA
  check_every_space(rf::Cuda::available().usable);
#else
  check_every_space(false);
#endif
}

TEST_CASE("compare_spaces names the space, the element and both values") {
  const auto with_rows_on_checked = [](Index rows) {
    return rf::compare_spaces([=]<class S>(const S& space) {
      rf::View<double**, typename S::Memory> grid(space, "grid", on_checked<S> ? rows : 3, 4);
      if (rows > 1) rf::deep_copy(space, rf::subview(grid, 1, 2), on_checked<S> ? 2.5 : 2.0);
      return grid;
    });
  };
  const rf::Agreement agreement = with_rows_on_checked(3);
  CHECK_FALSE(static_cast<bool>(agreement));
  CHECK(agreement.runs[2].outcome == Outcome::differs);
  CHECK_SAYS(agreement,
             R"(checked (host) DIFFERS: element (1, 2) of "grid" is 2.5, and in the reference 2; )"
             "1 of 12 elements differ");
  CHECK_SAYS(with_rows_on_checked(2), "it has 2 x 4 elements, and the reference 3 x 4 elements");
  const rf::Agreement empty = rf::compare_spaces(
      []<class S>(const S& space) { return test::Vector<S, double>(space, "none", 0); });
  CHECK_FALSE(static_cast<bool>(empty));
  CHECK_SAYS(empty, "its result has no elements");
  CHECK_FALSE(static_cast<bool>(rf::Agreement{{{"openmp", "1 thread", Outcome::reference}}}));
}

TEST_CASE("compare_spaces has a tolerance, which no NaN or infinity meets") {
  const auto agree = [](auto usual, auto odd, const rf::CompareOptions& options = {}) {
    return static_cast<bool>(compare_numbers(usual, odd, options));
  };
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  CHECK(agree(1.0, 1 + 1e-12));
  CHECK_FALSE(agree(1.0, 1 + 1e-12, {.rtol = 0}));
  CHECK_FALSE(agree(0.0, 1e-20));
  CHECK(agree(0.0, 1e-20, {.atol = 1e-15}));
  CHECK_FALSE(agree(1.0, nan, {.equal_nan = true}));
  CHECK_SAYS(compare_numbers(nan, nan), "which only equal_nan lets agree");
  CHECK(agree(nan, nan, {.equal_nan = true}));
  CHECK(agree(infinity, infinity));
  CHECK_FALSE(agree(1.0, infinity, {.rtol = 1}));
  CHECK_SAYS(compare_numbers(Index{1} << 62, (Index{1} << 62) + 1),
             "the result is 4611686018427387905, and in the reference 4611686018427387904");
  CHECK_SAYS(compare_numbers(rf::Complex<float>(1, 0.1F), rf::Complex<float>(1, 0.2F)),
             "the result is (1, 0.2), and in the reference (1, 0.1)");
  CHECK_ERROR(agree(1.0, 1.0, {.atol = -1}), "atol must be finite and at least 0, not -1");
}

TEST_CASE("compare_spaces fails a function that works on a space of its own") {
  const rf::Agreement agreement =
      rf::compare_spaces([](const auto&) { return numbered(rf::OpenMP{}, true)(1, 1); });
  CHECK_FALSE(static_cast<bool>(agreement));
  CHECK_SAYS(agreement, "FAILED: the function did not use the space that it was given");
}

TEST_CASE("compare_spaces fails with an error that nothing waited for, and spares the others") {
  const rf::Agreement agreement = rf::compare_spaces([]<class S>(const S& space) {
    const NumberCells<typename S::Memory> body{{space, "grid", 3, 4}};
    rf::parallel_for(space, "too far", rf::MDRange(3, 5), body);
    return 1.0;
  });
  CHECK_FALSE(static_cast<bool>(agreement));
  CHECK_SAYS(agreement, R"(checked (host) FAILED: kernel "too far": View "grid": the index)");
  CHECK_SAYS(agreement, "openmp (1 thread) was skipped: the checked run failed");
}
