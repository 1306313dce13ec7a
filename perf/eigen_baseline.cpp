// Eigen's CG in its fastest form: with rows stored and both triangles given, it multiplies on all
// of OpenMP's threads.

#include <Eigen/IterativeLinearSolvers>

#include "contender.hpp"

namespace refrain::perf {
namespace {

class EigenContender final : public Contender {
 public:
  explicit EigenContender(const Problem& problem)
      : a_(Eigen::Map<const Matrix>(problem.a.rows, problem.a.columns, std::ssize(problem.a.values),
                                    problem.a.offsets.data(), problem.a.column_indices.data(),
                                    problem.a.values.data())),
        b_(Eigen::VectorXd::Map(problem.b.data(), problem.a.rows)),
        x_(problem.a.rows),
        cg_(a_) {
    cg_.setTolerance(0).setMaxIterations(problem.iterations);
  }

  void reset() override { x_.setZero(); }
  Index solve() override {
    x_ = cg_.solve(b_);
    return cg_.iterations();
  }
  std::vector<double> answer() override { return {x_.begin(), x_.end()}; }

 private:
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

  Matrix a_;
  Eigen::VectorXd b_, x_;
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> cg_;
};

}  // namespace

std::unique_ptr<Contender> eigen(const Problem& problem) {
  return std::make_unique<EigenContender>(problem);
}

}  // namespace refrain::perf
