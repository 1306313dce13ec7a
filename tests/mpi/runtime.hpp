#pragma once

#include <refrain/mpi.hpp>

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
