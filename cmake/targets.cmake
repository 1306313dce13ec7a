# How Refrain's own targets are made.

# The backend that a file needs if it uses every space that was built.
if(REFRAIN_HAS_CUDA)
  set(_refrain_every_backend cuda)
else()
  set(_refrain_every_backend openmp)
endif()

# The runtime that the final program asks for. With the static one, which is CMake's default, it
# still starts on a machine that has no CUDA at all.
set(_refrain_cuda_runtime
    "$<IF:$<STREQUAL:$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>,SHARED>,CUDA::cudart,CUDA::cudart_static>")

function(_refrain_warnings target)
  set(flags -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
  if(REFRAIN_WARNINGS_AS_ERRORS)
    list(APPEND flags -Werror)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
  endif()
  list(JOIN flags "$<COMMA>" joined)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${joined}>"
                         "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${flags};-Wpedantic>")
  # clang 22 objects to the __COUNTER__ in doctest's macros.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-c2y-extensions>)
  endif()
endfunction()

# A layer of the library, with its headers in include/ and the given sources. These are compiled as
# one file, since most of their time goes on the headers that they share.
function(_refrain_library target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
                         "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr>")
  # Its checks of input must see a NaN, and its results serve REFRAIN_REPRODUCIBLE, whatever flags
  # the project that holds it has.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-ffp-contract=off>")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON
                        UNITY_BUILD_BATCH_SIZE 0)
  _refrain_warnings(${target})
endfunction()

function(_refrain_program target)
  add_executable(${target} ${ARGN})
  _refrain_warnings(${target})
endfunction()
