find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

if(NOT _refrain_cuda_solvers)
  add_compile_options(-UREFRAIN_HAS_CUDA)
endif()

add_library(refrain_commands OBJECT advice.cpp backends.cpp history.cpp info.cpp inputs.cpp main.cpp
            matrix_facts.cpp optimize.cpp outputs.cpp plot.cpp solve.cpp solve_report.cpp
            stop_signals.cpp strategy.cpp watcher.cpp)
_refrain_warnings(refrain_commands)
set_target_properties(refrain_commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(refrain_commands PRIVATE refrain::refrain CLI11::CLI11
                      nlohmann_json::nlohmann_json)
target_compile_definitions(refrain_commands PRIVATE RELEASE="${PROJECT_VERSION}")

add_library(without_kokkos OBJECT EXCLUDE_FROM_ALL without_kokkos.cpp)
_refrain_warnings(without_kokkos)
target_link_libraries(without_kokkos PRIVATE refrain::refrain)
set(with_kokkos ${REFRAIN_HAS_KOKKOS})

# A program of the commands, the backends in `folder` and the given definitions of job.hpp.
macro(_refrain_add_cli target name library folder)
  _refrain_program(${target} ${folder}/host_backends.cpp ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${target} PRIVATE refrain_commands ${library})
  target_include_directories(${target} PRIVATE ../instances)
  if(_refrain_cuda_solvers)
    target_sources(${target} PRIVATE ${folder}/cuda_backends.cpp)
    refrain_compile(${target} BACKEND cuda SOURCES ${folder}/cuda_backends.cpp)
  endif()
  # A library of its own, as Kokkos may change how each file of a target is compiled.
  if(with_kokkos)
    add_library(${target}_kokkos STATIC ${folder}/kokkos_backend.cpp)
    _refrain_warnings(${target}_kokkos)
    target_link_libraries(${target}_kokkos PRIVATE ${library})
    target_include_directories(${target}_kokkos PRIVATE ../instances)
    refrain_compile(${target}_kokkos BACKEND kokkos)
    target_link_libraries(${target} PRIVATE $<LINK_ONLY:${target}_kokkos>)
  else()
    target_link_libraries(${target} PRIVATE without_kokkos)
  endif()
endmacro()

_refrain_add_cli(refrain_cli refrain refrain::refrain "${CMAKE_CURRENT_SOURCE_DIR}" lone_job.cpp)
target_link_libraries(refrain_cli PRIVATE openmp_instances checked_instances cuda_instances)
if(REFRAIN_HAS_MPI)
  if(REFRAIN_BRIEF_TESTS)
    set(with_kokkos OFF)
  endif()
  _refrain_add_cli(refrain_cli_mpi refrain-mpi refrain::mpi ranks ranks/job.cpp ranks/system.cpp)
  target_link_libraries(refrain_cli_mpi PRIVATE openmp_instances checked_instances cuda_instances)
  add_dependencies(refrain_cli refrain_cli_mpi)  # which it may become
endif()
