#pragma once

#include <cstdint>

#if (defined(__clang__) || __GNUC__ >= 13) && __FINITE_MATH_ONLY__
#error "Refrain uses infinities, which this compiler would ignore: add -fno-finite-math-only"
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define REFRAIN_FUNCTION __host__ __device__
#define REFRAIN_LAMBDA [=] __host__ __device__
#else
/// Marks a function that kernels call, as `KOKKOS_FUNCTION` does. Under nvcc and hipcc it is
/// `__host__ __device__`.
#define REFRAIN_FUNCTION
#ifndef REFRAIN_LAMBDA  // refrain_compile defines it
/// Opens a kernel lambda, which captures by value, as `KOKKOS_LAMBDA` does. Under nvcc and hipcc
/// it is `[=] __host__ __device__`.
#define REFRAIN_LAMBDA [=]
#endif
#endif

// Defined while a file is compiled for a device. HIP and SYCL are reached through Kokkos.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define REFRAIN_DETAIL_ON_DEVICE
#endif

// Goes before a REFRAIN_FUNCTION template whose arguments decide whether it runs on the host or the
// device. Without it nvcc rejects the instantiations that only the host ever calls.
#ifdef __NVCC__
#define REFRAIN_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define REFRAIN_DETAIL_EITHER_SIDE
#endif

// Marks a helper through which the library's device code calls a user's. If the user's lacks
// REFRAIN_FUNCTION, nvcc drops a call from a `__host__ __device__` function, and with it the
// kernel; in a system header, as an installed one may be, it gives no warning. A call from a
// `__device__` function is always an error.
#ifdef __CUDA_ARCH__
#define REFRAIN_DETAIL_CALLS_USER __device__
#else
#define REFRAIN_DETAIL_CALLS_USER REFRAIN_FUNCTION
#endif

// Marks a function that takes a team and is called for each row. Out of line, the host would keep
// the team's context in memory, which costs a solve of 60 iterations 3%.
#ifdef REFRAIN_DETAIL_ON_DEVICE
#define REFRAIN_DETAIL_PER_ROW inline REFRAIN_FUNCTION
#else
#define REFRAIN_DETAIL_PER_ROW [[gnu::always_inline]] inline REFRAIN_FUNCTION
#endif

// Goes before a loop that is often short, where nvcc's default unrolling by 16 only adds branches.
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

/// The signed 64-bit integer type of indices, extents and counts.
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
