# Sets REFRAIN_HAS_KOKKOS, or else REFRAIN_KOKKOS_OBSTACLE. Finding Kokkos can change how a whole
# project is compiled, so AUTO looks for it only in Refrain's own build and for the backend kokkos.
# Elsewhere it takes one that the project has found already.

set(REFRAIN_HAS_KOKKOS OFF CACHE INTERNAL "")
string(TOUPPER "${REFRAIN_KOKKOS}" _refrain_wish)
if(NOT _refrain_wish STREQUAL "AUTO" AND NOT REFRAIN_KOKKOS)
  set(REFRAIN_KOKKOS_OBSTACLE "REFRAIN_KOKKOS is ${REFRAIN_KOKKOS}" CACHE INTERNAL "")
  return()
endif()

if(NOT TARGET Kokkos::kokkos)
  if(NOT _refrain_wish STREQUAL "AUTO")
    find_package(Kokkos REQUIRED)
  elseif(REFRAIN_BACKEND STREQUAL "kokkos" OR CMAKE_PROJECT_NAME STREQUAL "refrain")
    find_package(Kokkos QUIET)
  endif()
endif()
if(NOT TARGET Kokkos::kokkos)
  set(REFRAIN_KOKKOS_OBSTACLE "no Kokkos was found; set Kokkos_ROOT and -DREFRAIN_KOKKOS=ON"
      CACHE INTERNAL "")
  return()
endif()

# Debian's target names a folder that does not exist.
if(TARGET trilinos_kokkoscore AND Kokkos_INCLUDE_DIRS)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()

# The language of files with its kernels, or "host" if they run there.
if(Kokkos_ENABLE_CUDA AND REFRAIN_HAS_CUDA)
  set(_refrain_language CUDA)
elseif(Kokkos_COMPILE_LANGUAGE MATCHES "CUDA|HIP")
  set(_refrain_language ${Kokkos_COMPILE_LANGUAGE})
elseif(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL)
  set(_refrain_language CXX)
else()
  set(_refrain_language host)
endif()
set(REFRAIN_KOKKOS_LANGUAGE ${_refrain_language} CACHE INTERNAL "")

# Kokkos may send every C++ file that uses it through nvcc.
set(REFRAIN_KOKKOS_OPTIONS "" CACHE INTERNAL "")
if(Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" AND NOT Kokkos_COMPILE_LANGUAGE STREQUAL "CUDA")
  set(REFRAIN_KOKKOS_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:--expt-relaxed-constexpr>" CACHE INTERNAL "")
endif()

set(REFRAIN_HAS_KOKKOS ON CACHE INTERNAL "")
message(STATUS "Refrain: found Kokkos for ${Kokkos_DEVICES}")
