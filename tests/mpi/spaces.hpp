#pragma once

// The spaces that the tests under mpirun use, in the form that the conformance suite's helpers
// take.

#include <doctest/doctest.h>

#include <refrain/mpi.hpp>

#include "instances.hpp"

#ifdef WITH_CUDA
TYPE_TO_STRING(refrain::CudaGraph);
#define ALL_SPACES refrain::CudaGraph
#define SPACE_NAMES "refrain::CudaGraph"
#else
TYPE_TO_STRING(refrain::OpenMP);
TYPE_TO_STRING(refrain::Checked);
#define ALL_SPACES refrain::OpenMP, refrain::Checked
#define SPACE_NAMES "refrain::OpenMP", "refrain::Checked"
#endif

namespace test {

struct MpiRuntime {
  MpiRuntime() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  }
  MpiRuntime(const MpiRuntime&) = delete;
  MpiRuntime& operator=(const MpiRuntime&) = delete;
  ~MpiRuntime() { MPI_Finalize(); }
};

}  // namespace test

#define SUITE_GUARD test::MpiRuntime
