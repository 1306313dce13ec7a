#pragma once

// The spaces that the tests with REFRAIN_REPRODUCIBLE use, in the form that the conformance suite's
// helpers take.

#include <doctest/doctest.h>

#include <refrain/refrain.hpp>

#ifdef WITH_CUDA
TYPE_TO_STRING(refrain::Cuda);
TYPE_TO_STRING(refrain::CudaGraph);
#define ALL_SPACES refrain::Cuda, refrain::CudaGraph
#define SPACE_NAMES "refrain::Cuda", "refrain::CudaGraph"
#define SPACE_OF_RANKS refrain::CudaGraph
#elif defined(BRIEF)
TYPE_TO_STRING(refrain::OpenMP);
#define ALL_SPACES refrain::OpenMP
#define SPACE_NAMES "refrain::OpenMP"
#define SPACE_OF_RANKS refrain::OpenMP
#else
TYPE_TO_STRING(refrain::OpenMP);
TYPE_TO_STRING(refrain::Checked);
#define ALL_SPACES refrain::OpenMP, refrain::Checked
#define SPACE_NAMES "refrain::OpenMP", "refrain::Checked"
#define SPACE_OF_RANKS refrain::OpenMP
#endif

#ifdef WITH_MPI
#include "../mpi/runtime.hpp"
#endif
