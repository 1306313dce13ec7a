# Sets REFRAIN_HAS_CUDA, and enables the language if there is a toolkit that will do.

set(REFRAIN_HAS_CUDA OFF CACHE INTERNAL "")
string(TOUPPER "${REFRAIN_CUDA}" cuda_wish)
if(NOT cuda_wish STREQUAL "AUTO" AND NOT REFRAIN_CUDA)
  return()
endif()

find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_COMPILER_LOADED)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "nvcc" FORCE)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT DEFINED ENV{CUDAHOSTCXX})
    set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}" CACHE FILEPATH "nvcc's host compiler")
  endif()
endif()

# nvcc refuses a host compiler that it does not know, which must not stop an OpenMP build.
set(cuda_obstacle "no CUDA toolkit of version 12.4 or later was found")
if(CUDAToolkit_FOUND)
  set(cuda_obstacle "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  file(WRITE "${PROJECT_BINARY_DIR}/nvcc_trial.cu" "")
  execute_process(
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${host_compiler} -std=c++20 -E nvcc_trial.cu
    WORKING_DIRECTORY "${PROJECT_BINARY_DIR}"
    RESULT_VARIABLE nvcc_failed OUTPUT_QUIET ERROR_VARIABLE nvcc_complaint)
  if(nvcc_failed AND NOT CMAKE_CUDA_COMPILER_LOADED)
    set(cuda_obstacle "nvcc does not work here: ${nvcc_complaint}")
  endif()
endif()
if(cuda_obstacle)
  if(NOT cuda_wish STREQUAL "AUTO")
    message(FATAL_ERROR "REFRAIN_CUDA is ${REFRAIN_CUDA}, but ${cuda_obstacle}")
  endif()
  message(STATUS "Refrain: leaving out the CUDA backends, as ${cuda_obstacle}")
  return()
endif()

# Build for this machine's GPUs. With none, build for 9.0, whose clusters and overlapped launches
# need their own code, and add portable code that the driver compiles for anything from 7.5 on.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(
    COMMAND "${CUDAToolkit_BIN_DIR}/__nvcc_device_query"
    RESULT_VARIABLE no_gpu OUTPUT_VARIABLE architectures OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(no_gpu OR NOT architectures MATCHES "^[0-9,]+$")
    set(architectures "75-virtual,90")
  endif()
  string(REPLACE "," ";" architectures "${architectures}")
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs to compile for")
endif()

enable_language(CUDA)
set(REFRAIN_HAS_CUDA ON CACHE INTERNAL "")
message(STATUS "Refrain: CUDA ${CUDAToolkit_VERSION} for architectures ${CMAKE_CUDA_ARCHITECTURES}")
