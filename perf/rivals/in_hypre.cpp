// hypre's CG with BoomerAMG, on ranks of consecutive rows. Its arguments name the problems.

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include <numeric>

#include "../elliptic.hpp"
#include "../guarded_main.hpp"

namespace refrain::perf {
namespace {

class Boomer {
 public:
  Boomer(const Problem& problem, int rank, int ranks)
      : first_(static_cast<int>(problem.a.rows * rank / ranks)),
        rows_(static_cast<int>(problem.a.rows * (rank + 1) / ranks) - first_) {
    const HostMatrix& a = problem.a;
    const int count = static_cast<int>(rows_.size()), last = first_ + count - 1;
    std::iota(rows_.begin(), rows_.end(), first_);
    std::vector<int> lengths;
    lengths.reserve(rows_.size());
    for (const int i : rows_) lengths.push_back(a.offsets[i + 1] - a.offsets[i]);
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first_, last, first_, last, &matrix_);
    HYPRE_IJMatrixSetObjectType(matrix_, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(matrix_);
    HYPRE_IJMatrixSetValues(matrix_, count, lengths.data(), rows_.data(),
                            &a.column_indices[a.offsets[first_]], &a.values[a.offsets[first_]]);
    HYPRE_IJMatrixAssemble(matrix_);
    HYPRE_IJMatrixGetObject(matrix_, reinterpret_cast<void**>(&a_));
    for (const auto& [vector, object] : {std::pair(&rhs_, &b_), std::pair(&solution_, &x_)}) {
      HYPRE_IJVectorCreate(MPI_COMM_WORLD, first_, last, vector);
      HYPRE_IJVectorSetObjectType(*vector, HYPRE_PARCSR);
      HYPRE_IJVectorInitialize(*vector);
      HYPRE_IJVectorSetValues(*vector, count, rows_.data(), &problem.b[first_]);
      HYPRE_IJVectorAssemble(*vector);
      HYPRE_IJVectorGetObject(*vector, reinterpret_cast<void**>(object));
    }
  }
  Boomer(const Boomer&) = delete;
  Boomer& operator=(const Boomer&) = delete;
  ~Boomer() {
    HYPRE_IJMatrixDestroy(matrix_);
    HYPRE_IJVectorDestroy(rhs_);
    HYPRE_IJVectorDestroy(solution_);
  }

  /// Gives the seconds of a set-up and of a solve from 0.
  std::pair<double, double> solve(int aggressive_levels) const {
    HYPRE_ParVectorSetConstantValues(x_, 0);
    HYPRE_Solver cg = nullptr, amg = nullptr;
    const double start = now();
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetAggNumLevels(amg, aggressive_levels);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
    HYPRE_ParCSRPCGSetTol(cg, solution_rtol);
    HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
    HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
    HYPRE_ParCSRPCGSetup(cg, a_, b_, x_);
    const double ready = now();
    HYPRE_ParCSRPCGSolve(cg, a_, b_, x_);
    const double done = now();
    HYPRE_ParCSRPCGDestroy(cg);
    HYPRE_BoomerAMGDestroy(amg);
    return {ready - start, done - ready};
  }

  std::vector<double> whole_x(Index rows) const {
    std::vector<double> x(rows);
    HYPRE_IJVectorGetValues(solution_, static_cast<int>(rows_.size()), rows_.data(), &x[first_]);
    MPI_Allreduce(MPI_IN_PLACE, x.data(), static_cast<int>(rows), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    return x;
  }

 private:
  static double now() {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
  }

  int first_;
  std::vector<int> rows_;
  HYPRE_IJMatrix matrix_ = nullptr;
  HYPRE_IJVector rhs_ = nullptr, solution_ = nullptr;
  HYPRE_ParCSRMatrix a_ = nullptr;
  HYPRE_ParVector b_ = nullptr, x_ = nullptr;
};

int run(int count, char** words) {
  MPI_Init(&count, &words);
  HYPRE_Init();
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (const std::string& name : std::vector<std::string>(words + 1, words + count)) {
    const Problem problem = elliptic_problem(name);
    const Boomer boomer(problem, rank, ranks);
    for (const int aggressive : {0, 1}) {
      const std::string who = aggressive > 0 ? "hypre, aggressive" : "hypre";
      std::vector<std::pair<double, double>> times(3);
      for (auto& time : times) time = boomer.solve(aggressive);
      std::ranges::sort(times, {}, [](const auto& time) { return time.first + time.second; });
      check_solution(who, problem, boomer.whole_x(problem.a.rows));
      if (rank > 0) continue;
      report("host solutions", row_for(name), who + ": set-up", 1000 * times[1].first);
      report("host solutions", row_for(name), who + ": solve", 1000 * times[1].second);
    }
  }
  HYPRE_Finalize();
  MPI_Finalize();
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
