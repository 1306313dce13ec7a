# A user's project, which enables only CXX and has flags of its own. WAY says how it gets Refrain.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -DFROM_CXX_FLAGS -Wall -Werror -pedantic")
if(WAY STREQUAL "package")
  find_package(refrain 0.1 REQUIRED)
  find_package(refrain REQUIRED COMPONENTS ${PARTS})
elseif(WAY STREQUAL "git")
  include(FetchContent)
  FetchContent_Declare(refrain GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(refrain)
else()
  # A search for MPI that fails must not be taken for an MPI.
  set(MPI_SKIP_COMPILER_WRAPPER ON)
  set(MPI_SKIP_GUESSING ON)
  set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
  find_package(MPI QUIET COMPONENTS CXX)
  add_subdirectory(../.. refrain)
  if(TARGET refrain::mpi AND NOT MPI_CXX_FOUND)
    message(FATAL_ERROR "There is a refrain::mpi, but no MPI")
  endif()
endif()

# Only this library is told of Refrain, and only one of its files goes to nvcc.
add_library(kernels kernels.cpp plain.cpp)
refrain_compile(kernels SOURCES kernels.cpp)
target_compile_options(kernels PRIVATE -Werror -Wpedantic $<$<COMPILE_LANGUAGE:CXX>:-DFROM_OPTIONS>)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kernels)
if(BUILD_SHARED_LIBS)
  target_sources(consumer PRIVATE own_kernel.cpp)
  target_compile_definitions(consumer PRIVATE OWN_KERNEL)
  refrain_compile(consumer SOURCES own_kernel.cpp)
endif()

if(PARTS STREQUAL "mpi")
  add_executable(over_ranks ../../examples/over_ranks.cpp)
  target_link_libraries(over_ranks PRIVATE refrain::mpi)
  refrain_compile(over_ranks)
endif()

foreach(mistake IN ITEMS HOST_CALL CAPTURED_THIS PLAIN_LAMBDA)
  add_library(${mistake} OBJECT EXCLUDE_FROM_ALL mistakes.cpp)
  target_compile_definitions(${mistake} PRIVATE ${mistake})
  refrain_compile(${mistake})
endforeach()

add_library(HOST_MEMBERS OBJECT EXCLUDE_FROM_ALL host_members.cpp)
refrain_compile(HOST_MEMBERS)
if(WAY STREQUAL "package")  # as if it were installed among the system's headers
  target_include_directories(HOST_MEMBERS SYSTEM PRIVATE "${CMAKE_PREFIX_PATH}/include")
endif()

add_library(HOST_CONSTEXPR OBJECT EXCLUDE_FROM_ALL host_constexpr.cpp)
refrain_compile(HOST_CONSTEXPR)

add_library(LOST_CHANGES OBJECT EXCLUDE_FROM_ALL lost_changes.cpp)
refrain_compile(LOST_CHANGES)

add_library(MISSTATED OBJECT EXCLUDE_FROM_ALL misstated.cpp)
refrain_compile(MISSTATED)

add_library(KOKKOS_FORMS OBJECT EXCLUDE_FROM_ALL kokkos_forms.cpp)
refrain_compile(KOKKOS_FORMS)

add_library(NOT_SENT_TO_NVCC OBJECT EXCLUDE_FROM_ALL ../../examples/solve.cpp)
target_link_libraries(NOT_SENT_TO_NVCC PRIVATE refrain::refrain)
