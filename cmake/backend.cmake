# The choice of backends, made in Refrain's own build and again in a project that finds the package.

set(REFRAIN_BACKEND openmp CACHE STRING
    "The backend of DefaultSpace: openmp, cuda, cuda-graph, checked or kokkos")
set(REFRAIN_CUDA AUTO CACHE STRING "Use the CUDA backends: AUTO, ON or OFF")
set(REFRAIN_KOKKOS AUTO CACHE STRING "Use Kokkos: AUTO, ON or OFF")
set(REFRAIN_MPI AUTO CACHE STRING "Use MPI: AUTO, ON or OFF")
option(REFRAIN_CHECK_KERNELS "Refuse kernels that reach host code, which nvcc would drop" ON)
option(REFRAIN_REPRODUCIBLE "Give solves the same bits on every backend" ${_refrain_built_reproducible})

# Makes an interface target the whole library. `prefix` comes before the layers' names.
function(_refrain_umbrella target prefix)
  _refrain_space_of("${REFRAIN_BACKEND}" space)
  target_compile_definitions(${target} INTERFACE REFRAIN_DETAIL_DEFAULT_SPACE=${space})
  target_link_libraries(${target} INTERFACE ${prefix}algorithms ${prefix}openmp ${prefix}checked)
  if(REFRAIN_HAS_CUDA)
    target_compile_definitions(${target} INTERFACE REFRAIN_HAS_CUDA)
    target_link_libraries(${target} INTERFACE ${prefix}cuda_graph ${prefix}vendor)
  endif()
  if(REFRAIN_REPRODUCIBLE)
    _refrain_reproducible(${target} INTERFACE)
  endif()
  if(space STREQUAL "KokkosSpace")
    target_compile_definitions(${target} INTERFACE REFRAIN_DETAIL_DEFAULT_IS_KOKKOS)
    _refrain_use_kokkos(${target} ${prefix})
  endif()
endfunction()

# All that REFRAIN_REPRODUCIBLE does: the compiled layers are the same without it. Each operation is
# rounded by itself, as IEEE 754 says.
function(_refrain_reproducible target scope)
  set(nvcc --fmad=false --ftz=false --prec-div=true --prec-sqrt=true -Xcompiler=-ffp-contract=off)
  target_compile_definitions(${target} ${scope} REFRAIN_DETAIL_REPRODUCIBLE)
  target_compile_options(${target} ${scope} "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc}>"
                         "$<$<COMPILE_LANGUAGE:CXX,HIP>:-ffp-contract=off>")
endfunction()

function(_refrain_use_kokkos target prefix)
  target_link_libraries(${target} INTERFACE ${prefix}kokkos_headers Kokkos::kokkos)
  target_compile_options(${target} INTERFACE ${REFRAIN_KOKKOS_OPTIONS})
endfunction()

# The class that a backend's name stands for.
function(_refrain_space_of backend result)
  set(backends openmp cuda cuda-graph checked kokkos)
  set(spaces OpenMP Cuda CudaGraph Checked KokkosSpace)
  list(FIND backends "${backend}" place)
  if(place EQUAL -1)
    message(FATAL_ERROR
            "The backend must be openmp, cuda, cuda-graph, checked or kokkos, not \"${backend}\"")
  elseif(backend MATCHES "^cuda" AND NOT REFRAIN_HAS_CUDA)
    message(FATAL_ERROR "The backend ${backend} needs CUDA, but ${REFRAIN_CUDA_OBSTACLE}")
  elseif(backend MATCHES "^kokkos" AND NOT REFRAIN_HAS_KOKKOS)
    message(FATAL_ERROR "The backend kokkos needs Kokkos, but ${REFRAIN_KOKKOS_OBSTACLE}")
  endif()
  list(GET spaces ${place} space)
  set(${result} ${space} PARENT_SCOPE)
endfunction()
