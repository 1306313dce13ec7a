#pragma once

#include <cstdint>

#if defined(__clang__) && __FINITE_MATH_ONLY__
#error "Refrain uses infinities, which clang would take for undefined: add -fno-finite-math-only"
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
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

// Defined while a file is compiled for a device. HIP and SYCL are reached through Kokkos.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define REFRAIN_DETAIL_ON_DEVICE
#endif

// Stands before a REFRAIN_FUNCTION template whose arguments decide the side it runs on. Without it
// nvcc rejects the instantiations that only the host ever calls.
#ifdef __NVCC__
#define REFRAIN_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define REFRAIN_DETAIL_EITHER_SIDE
#endif

// Marks a helper through which a REFRAIN_FUNCTION of ours calls a user's code. If that code lacks
// REFRAIN_FUNCTION, nvcc drops the call, and with it the kernel; in a system header, as an
// installed one may be, it does so without a word. From a function of the device alone it is always
// an error.
#ifdef __CUDA_ARCH__
#define REFRAIN_DETAIL_CALLS_USER __device__
#else
#define REFRAIN_DETAIL_CALLS_USER REFRAIN_FUNCTION
#endif

// Stands before a loop that is often short, where nvcc's own choice of 16 copies only adds
// branches.
#ifdef __CUDA_ARCH__
#define REFRAIN_DETAIL_UNROLL _Pragma("unroll 4")
#define REFRAIN_DETAIL_NO_UNROLL _Pragma("unroll 1")
#define REFRAIN_DETAIL_UNROLL_FULLY _Pragma("unroll")
#else
#define REFRAIN_DETAIL_UNROLL
#define REFRAIN_DETAIL_NO_UNROLL
#define REFRAIN_DETAIL_UNROLL_FULLY
#endif

// Makes each use of a declaration an error, whose text says what to write.
#if __has_attribute(unavailable)
#define REFRAIN_DETAIL_INSTEAD(text) __attribute__((unavailable(text)))
#else
#define REFRAIN_DETAIL_INSTEAD(text) __attribute__((deprecated(text)))
#endif

namespace refrain {

/// Counts and addresses elements.
using Index = std::int64_t;

namespace detail {

/// `function(arguments...)`, which must be callable from a kernel.
template <class Function, class... Arguments>
REFRAIN_DETAIL_CALLS_USER auto call_user(const Function& function, Arguments&... arguments) {
  return function(arguments...);
}

/// `v(j)`, for a vector that a user may have given as any function.
template <class Vector, class I>
REFRAIN_DETAIL_CALLS_USER auto entry_of(const Vector& v, I j) {
  return v(j);
}

}  // namespace detail
}  // namespace refrain
