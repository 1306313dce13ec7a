# The choice of backends, made in Refrain's own build and again in a project that finds the package.

set(REFRAIN_BACKEND openmp CACHE STRING "The backend of DefaultSpace: openmp, cuda or cuda-graph")
set(REFRAIN_CUDA AUTO CACHE STRING "Use the CUDA backends: AUTO, ON or OFF")

# Makes an interface target the whole library. `prefix` comes before the layers' names.
function(_refrain_umbrella target prefix)
  _refrain_space_of("${REFRAIN_BACKEND}" space)
  target_compile_definitions(${target} INTERFACE REFRAIN_DETAIL_DEFAULT_SPACE=${space})
  target_link_libraries(${target} INTERFACE ${prefix}algorithms ${prefix}openmp)
  if(REFRAIN_HAS_CUDA)
    target_compile_definitions(${target} INTERFACE REFRAIN_HAS_CUDA)
    target_link_libraries(${target} INTERFACE ${prefix}cuda_graph)
  endif()
endfunction()

# The class that a backend's name stands for.
function(_refrain_space_of backend result)
  if(backend STREQUAL "openmp")
    set(${result} OpenMP PARENT_SCOPE)
  elseif(NOT backend MATCHES "^cuda(-graph)?$")
    message(FATAL_ERROR "The backend must be openmp, cuda or cuda-graph, not \"${backend}\"")
  elseif(NOT REFRAIN_HAS_CUDA)
    message(FATAL_ERROR "The backend ${backend} needs CUDA, but ${REFRAIN_CUDA_OBSTACLE}")
  elseif(backend STREQUAL "cuda")
    set(${result} Cuda PARENT_SCOPE)
  else()
    set(${result} CudaGraph PARENT_SCOPE)
  endif()
endfunction()
