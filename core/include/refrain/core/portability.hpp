#pragma once

#include <cstdint>

#ifdef __CUDACC__
/// Marks a function that kernels call.
#define REFRAIN_FUNCTION __host__ __device__
/// Opens a kernel lambda, which captures by value.
#define REFRAIN_LAMBDA [=] __host__ __device__
#else
#define REFRAIN_FUNCTION
#ifndef REFRAIN_LAMBDA  // refrain_compile defines it
#define REFRAIN_LAMBDA [=]
#endif
#endif

// Stands before a REFRAIN_FUNCTION template whose arguments decide the side it runs on. Without it
// nvcc rejects the instantiations that only the host ever calls.
#ifdef __NVCC__
#define REFRAIN_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define REFRAIN_DETAIL_EITHER_SIDE
#endif

// Stands before a loop that is often short, where nvcc's own choice of 16 copies only adds
// branches.
#ifdef __CUDA_ARCH__
#define REFRAIN_DETAIL_UNROLL _Pragma("unroll 4")
#else
#define REFRAIN_DETAIL_UNROLL
#endif

namespace refrain {

/// Counts and addresses elements.
using Index = std::int64_t;

}  // namespace refrain
