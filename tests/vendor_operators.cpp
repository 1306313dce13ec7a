#include "graph_support.hpp"
#include "systems.hpp"

using rf::SolveStatus, test::download;

namespace {

template <class T, class Layout, class Space>
rf::View<T**, rf::CudaMemory, Layout> dense(const Space& space, const rf::HostMatrix& a) {
  const rf::View<T**, rf::CudaMemory, Layout> view(space, "dense", a.rows, a.columns);
  const auto host = rf::create_mirror_view(view);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      host(i, a.column_indices[k]) = static_cast<T>(a.values[k]);
  rf::deep_copy(space, view, host);
  return view;
}

template <class Space, class A, class T>
std::vector<T> product(const Space& space, const A& a, const std::vector<T>& in) {
  const auto out = test::upload(space, std::vector<T>(in.size(), NAN));
  a.apply(space, test::upload(space, in), out);
  return download(space, out);
}

/// [[1, 2, 0], [0, 0, 0], [4, 0, 3]], with its last row out of order.
rf::HostMatrix lopsided() { return {3, 3, {0, 2, 2, 4}, {0, 1, 2, 0}, {1, 2, 3, 4}}; }

template <class T, class Space>
void check_products(const Space& space) {
  const std::vector<T> in{1, 10, 100}, out{21, 0, 304};
  CHECK(product(space, rf::CusparseOperator(space, rf::to_csr_view<T>(space, lopsided())), in) ==
        out);
  CHECK(product(space, rf::CublasOperator(space, dense<T, rf::LayoutLeft>(space, lopsided())),
                in) == out);
  CHECK(product(space, rf::CublasOperator(space, dense<T, rf::LayoutRight>(space, lopsided())),
                in) == out);
}

}  // namespace

TEST_CASE_TEMPLATE("the library operators multiply, in either precision and layout", Space,
                   CUDA_SPACES) {
  const Space space;
  check_products<double>(space);
  check_products<float>(space);
  for (const int n : {0, 2}) {
    const rf::HostMatrix empty{n, n, std::vector<int>(n + 1)};
    const std::vector<double> ones(n, 1), zeros(n);
    CHECK(product(space, rf::CusparseOperator(space, rf::to_csr_view(space, empty)), ones) ==
          zeros);
    CHECK(product(space, rf::CublasOperator(space, dense<double, rf::LayoutLeft>(space, empty)),
                  ones) == zeros);
  }
}

TEST_CASE_TEMPLATE("CG over the library operators solves, repeats and sees new values", Space,
                   CUDA_SPACES) {
  const Space space;
  const rf::HostMatrix matrix = rf::poisson2d(7);
  const std::vector<double> rhs = test::random_vector(matrix.rows);
  const auto b = test::upload(space, rhs);
  const test::Vector<Space, double> x(space, "x", matrix.rows);
  const Index iterations =
      rf::ConjugateGradient(space, rf::SparseMatrix(space, matrix)).solve(b, x).iterations;
  const auto check_solves = [&](const auto& a, const double* values, Index count) {
    rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
    const auto from_zero = [&] {
      rf::deep_copy(space, x, 0.0);
      cg.enqueue(b, x);
    };
    from_zero();
    const std::vector<double> answer = download(space, x);
    CHECK(cg.result().iterations == iterations);
    CHECK(test::true_residual(matrix, rhs, answer) <= 1e-8);
    const rf::Recording recorded = rf::record(space, "solve", from_zero);
    CHECK(recorded.plan().host_driven ==
          !(test::HasGraphs<Space> && space.queue().capabilities().conditional_nodes));
    recorded.launch();
    CHECK(download(space, x) == answer);
    rf::StaticGraph graph(space);
    for (int call = 0; call < 2; ++call) graph(from_zero);
    CHECK(download(space, x) == answer);
    CHECK(graph.counters().direct == (test::HasGraphs<Space> ? 0 : 2));

    rf::deep_copy(space, test::Vector<Space, double>(const_cast<double*>(values), count), 0.0);
    from_zero();
    CHECK(cg.result().status == SolveStatus::matrix_not_positive_definite);
  };
  const auto sparse = rf::to_csr_view(space, matrix);
  check_solves(rf::CusparseOperator(space, sparse), sparse.values().data(), sparse.nonzeros());
  const auto full = dense<double, rf::LayoutRight>(space, matrix);
  check_solves(rf::CublasOperator(space, full), full.data(), full.size());
}

TEST_CASE_TEMPLATE("the library operators tell the scales of their rows", Space, CUDA_SPACES) {
  const Space space;
  const auto hides_nothing = [&](const auto& a) {
    const auto b = test::upload(space, Doubles{3, 1e-20}), x = test::upload(space, Doubles{3, 0});
    const rf::Jacobi identity(space, rf::to_csr_view(space, test::diagonal_matrix({1, 1})));
    const rf::SolveResult guess =
        rf::ConjugateGradient(space, a, identity).solve(b, x, {.max_iterations = 0});
    return guess.relative_residual < 1e-8 && guess.status == SolveStatus::iteration_limit;
  };
  const rf::HostMatrix faint{2, 2, {0, 2, 3}, {0, 1, 0}, {1, 1, 1e-20}};
  CHECK(hides_nothing(rf::CusparseOperator(space, rf::to_csr_view(space, faint))));
  CHECK(hides_nothing(rf::CublasOperator(space, dense<double, rf::LayoutRight>(space, faint))));
  CHECK(hides_nothing(rf::CublasOperator(space, dense<double, rf::LayoutLeft>(space, faint))));
}

TEST_CASE_TEMPLATE("branches that share one CusparseOperator do not race on its workspace", Space,
                   rf::CudaGraph) {
  const Space space;
  const auto a = rf::to_csr_view(space, rf::poisson2d(30));
  const rf::CusparseOperator first(space, a), second(space, a);
  const auto in = test::upload(space, test::random_vector(900));
  const test::Vector<Space, double> y(space, "y", 900), z(space, "z", 900);
  for (const auto* other : {&first, &second}) {
    const rf::Recording both = rf::record(space, "both", [&] {
      rf::concurrently(
          space, [&] { first.apply(space, in, y); }, [&] { other->apply(space, in, z); });
    });
    CHECK((rf::to_dot(both).find("concurrently") == std::string::npos) == (other == &first));
    both.launch();
    CHECK(download(space, y) == download(space, z));
  }
}

TEST_CASE_TEMPLATE("the library operators refuse what they cannot do", Space, CUDA_SPACES) {
  const Space space, other(typename Space::Options{});
  rf::HostMatrix twice = lopsided();
  twice.column_indices.back() = 2;
  CHECK_ERROR(rf::CusparseOperator(space, rf::to_csr_view(space, twice)),
              "row 2 has column 2 twice");
  const rf::View<double**, rf::CudaMemory> wide(space, "wide", 2, 3);
  CHECK_ERROR(rf::CublasOperator(space, wide), R"("wide": the matrix must be square, not 2 x 3)");

  const auto csr = rf::to_csr_view(space, lopsided());
  const rf::CusparseOperator a(space, csr);
  const test::Vector<Space, double> x(space, "x", 3), y(space, "y", 3), longer(space, "longer", 4);
  CHECK_ERROR(a.apply(space, x, longer), R"(CusparseOperator: the matrix has 3 rows but "longer")");
  CHECK_ERROR(a.apply(space, x, x), "share memory");
  CHECK_ERROR(a.apply(other, x, y), "make one for each queue");
  CHECK_ERROR(rf::record(space, "step", [&] { (void)rf::CusparseOperator(space, csr); }),
              "not allowed while recording");
}
