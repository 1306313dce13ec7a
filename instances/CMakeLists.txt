# A library for each kind of space, which is built only for a program that links it.
macro(add_instances backend)
  add_library(${backend}_instances STATIC EXCLUDE_FROM_ALL ${ARGN})
  _refrain_warnings(${backend}_instances)
  target_include_directories(${backend}_instances PUBLIC .)
  refrain_compile(${backend}_instances BACKEND ${backend})
endmacro()

add_instances(openmp openmp.cpp)
add_instances(checked checked.cpp)
# Its checks take the time, not its code. They cover what a sanitizer would find in its kernels.
target_compile_options(checked_instances PRIVATE -O1 -fno-sanitize=all)
if(_refrain_cuda_solvers)
  add_instances(cuda cuda_general.cpp cuda_symmetric.cpp)
  target_compile_definitions(cuda_instances PUBLIC WITH_CUDA_INSTANCES)
else()
  add_library(cuda_instances INTERFACE)
  target_include_directories(cuda_instances INTERFACE .)
endif()
