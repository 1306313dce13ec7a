#pragma once

// The spaces that the tests under mpirun use, in the form that the conformance suite's helpers
// take.

#include <doctest/doctest.h>

#include <refrain/mpi.hpp>

#include "instances.hpp"
#include "runtime.hpp"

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
