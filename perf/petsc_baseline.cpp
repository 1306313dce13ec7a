// PETSc's CG with Jacobi, in its fastest form that tests each iteration: the natural norm costs no
// reduction of its own.

#include <petscksp.h>

#include <algorithm>

#include <refrain/core/base/error.hpp>

#include "ranks.hpp"

namespace refrain::perf {
namespace {

void must(PetscErrorCode code) {
  if (code != 0) throw Error("PETSc failed with error " + std::to_string(code));
}

class PetscContender final : public Contender {
 public:
  explicit PetscContender(const Slab& slab) : rows_(static_cast<PetscInt>(slab.b.size())) {
    must(PetscInitializeNoArguments());
    const std::vector<PetscInt> offsets(slab.offsets.begin(), slab.offsets.end()),
        columns(slab.columns.begin(), slab.columns.end());
    must(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows_, rows_, PETSC_DETERMINE, PETSC_DETERMINE,
                                   offsets.data(), columns.data(), slab.values.data(), &a_));
    must(MatCreateVecs(a_, &x_, &b_));
    PetscScalar* entries = nullptr;
    must(VecGetArray(b_, &entries));
    std::ranges::copy(slab.b, entries);
    must(VecRestoreArray(b_, &entries));

    PC preconditioner = nullptr;
    must(KSPCreate(PETSC_COMM_WORLD, &cg_));
    must(KSPSetOperators(cg_, a_, a_));
    must(KSPSetType(cg_, KSPCG));
    must(KSPSetNormType(cg_, KSP_NORM_NATURAL));
    must(KSPGetPC(cg_, &preconditioner));
    must(PCSetType(preconditioner, PCJACOBI));
    must(KSPSetTolerances(cg_, 0, 0, PETSC_DEFAULT, static_cast<PetscInt>(slab.iterations)));
    must(KSPSetUp(cg_));
  }

  ~PetscContender() override {
    KSPDestroy(&cg_);
    VecDestroy(&b_);
    VecDestroy(&x_);
    MatDestroy(&a_);
    PetscFinalize();
  }

  void reset() override { must(VecZeroEntries(x_)); }
  Index solve() override {
    PetscInt iterations = 0;
    must(KSPSolve(cg_, b_, x_));
    must(KSPGetIterationNumber(cg_, &iterations));
    return iterations;
  }
  std::vector<double> answer() override {
    const PetscScalar* entries = nullptr;
    must(VecGetArrayRead(x_, &entries));
    std::vector<double> values(entries, entries + rows_);
    must(VecRestoreArrayRead(x_, &entries));
    return values;
  }

 private:
  PetscInt rows_;
  Mat a_ = nullptr;
  Vec x_ = nullptr, b_ = nullptr;
  KSP cg_ = nullptr;
};

}  // namespace

std::unique_ptr<Contender> petsc(const Slab& slab) {
  return std::make_unique<PetscContender>(slab);
}

}  // namespace refrain::perf
