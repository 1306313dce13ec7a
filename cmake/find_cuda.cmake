# Sets REFRAIN_HAS_CUDA, and enables the language if there is a toolkit that will do. If there is
# none, REFRAIN_CUDA_OBSTACLE says why.

# Gives why CUDA cannot be used, or nothing. `built_with` is the toolkit version of an installed
# package, "none" if that has no CUDA backends, and empty in Refrain's own build.
function(_refrain_cuda_obstacle built_with result)
  set(${result} "" PARENT_SCOPE)
  if(built_with STREQUAL "none")
    set(${result} "this Refrain was installed without its CUDA backends" PARENT_SCOPE)
    return()
  elseif(NOT CUDAToolkit_FOUND)
    set(${result} "no CUDA toolkit of version 12.4 or later was found" PARENT_SCOPE)
    return()
  elseif(built_with AND (CUDAToolkit_VERSION VERSION_LESS built_with OR
                         NOT built_with MATCHES "^${CUDAToolkit_VERSION_MAJOR}\\."))
    set(${result} "Refrain was built with CUDA ${built_with}, and the toolkit found is ${CUDAToolkit_VERSION}"
        PARENT_SCOPE)
    return()
  elseif(CMAKE_CUDA_COMPILER_LOADED)
    return()
  endif()

  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "nvcc" FORCE)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT DEFINED ENV{CUDAHOSTCXX})
    set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}" CACHE FILEPATH "nvcc's host compiler")
  endif()
  # nvcc refuses a host compiler that it does not know, which must not stop an OpenMP build.
  set(host_compiler "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  set(trial "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/refrain_nvcc_trial.cu")
  file(WRITE "${trial}" "")
  execute_process(
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${host_compiler} -std=c++20 -E "${trial}"
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(failed)
    string(REGEX REPLACE "[ \n]+" " " complaint "${complaint}")
    set(${result} "nvcc does not work here: ${complaint}" PARENT_SCOPE)
  endif()
endfunction()

# Builds for this machine's GPUs. With none, builds for 9.0, whose clusters and overlapped launches
# need their own code, and adds portable code that the driver compiles for anything from 7.5 on.
function(_refrain_default_architectures)
  if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
    return()
  endif()
  execute_process(
    COMMAND "${CUDAToolkit_BIN_DIR}/__nvcc_device_query"
    RESULT_VARIABLE no_gpu OUTPUT_VARIABLE architectures OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(no_gpu OR NOT architectures MATCHES "^[0-9,]+$")
    set(architectures "75-virtual,90")
  endif()
  string(REPLACE "," ";" architectures "${architectures}")
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs to compile for")
endfunction()

set(REFRAIN_HAS_CUDA OFF CACHE INTERNAL "")
string(TOUPPER "${REFRAIN_CUDA}" _refrain_wish)
if(NOT _refrain_wish STREQUAL "AUTO" AND NOT REFRAIN_CUDA)
  set(REFRAIN_CUDA_OBSTACLE "REFRAIN_CUDA is ${REFRAIN_CUDA}" CACHE INTERNAL "")
  return()
endif()

find_package(CUDAToolkit 12.4 QUIET)
_refrain_cuda_obstacle("${_refrain_built_with_cuda}" _refrain_obstacle)
set(REFRAIN_CUDA_OBSTACLE "${_refrain_obstacle}" CACHE INTERNAL "")
if(REFRAIN_CUDA_OBSTACLE)
  if(NOT _refrain_wish STREQUAL "AUTO")
    message(FATAL_ERROR "REFRAIN_CUDA is ${REFRAIN_CUDA}, but ${REFRAIN_CUDA_OBSTACLE}")
  endif()
  message(STATUS "Refrain: leaving out the CUDA backends, as ${REFRAIN_CUDA_OBSTACLE}")
  return()
endif()

_refrain_default_architectures()
enable_language(CUDA)
set(REFRAIN_HAS_CUDA ON CACHE INTERNAL "")
message(STATUS "Refrain: CUDA ${CUDAToolkit_VERSION} for architectures ${CMAKE_CUDA_ARCHITECTURES}")
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^([5-8][0-9](-[a-z]+)?;?)+$")
  message(STATUS "Refrain: for its full speed on an H100 or later, add 90 to CMAKE_CUDA_ARCHITECTURES")
endif()
