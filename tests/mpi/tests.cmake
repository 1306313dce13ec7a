# The tests that run under mpirun.

# Open MPI's leave to run as root, as containers do, and on more ranks than there are cores.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

function(add_test_on ranks name target)
  add_test(NAME ${name} COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks}
           $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_environment}" PROCESSORS 2
                       SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

# The host's spaces and the GPU's have a program each, as nvcc takes twice as long over host code.
function(add_suite_on_ranks target backend)
  _refrain_program(${target} mpi/main.cpp)
  _refrain_test_group(${target} over_ranks "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" patterns matrices
                      solves failures swarms)
  refrain_compile(${target} BACKEND ${backend} SOURCES "${over_ranks}")
  target_include_directories(${target} PRIVATE mpi "${PROJECT_SOURCE_DIR}/conformance")
  target_compile_definitions(${target} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_link_libraries(${target} PRIVATE refrain::mpi doctest::doctest openmp_instances)
endfunction()

add_suite_on_ranks(mpi_tests openmp)
target_link_libraries(mpi_tests PRIVATE checked_instances)
target_compile_options(mpi_tests PRIVATE -O0)  # their systems are small, and their solvers many
foreach(ranks IN ITEMS 1 2 3 5)
  add_test_on(${ranks} Mpi.host.${ranks} mpi_tests --test-suite-exclude=data)
endforeach()
add_test_on(3 Mpi.host.data mpi_tests --test-suite=data)
if(REFRAIN_HAS_CUDA AND NOT REFRAIN_BRIEF_TESTS)
  add_suite_on_ranks(mpi_cuda_tests cuda)
  target_link_libraries(mpi_cuda_tests PRIVATE cuda_instances)
  target_compile_definitions(mpi_cuda_tests PRIVATE WITH_CUDA)
  foreach(ranks IN ITEMS 2 4)
    add_test_on(${ranks} Mpi.CudaGraph.${ranks} mpi_cuda_tests --test-case=*Cuda*)
  endforeach()
else()
  add_skipped(Mpi.CudaGraph "this build compiles the tests over ranks for the host alone")
endif()

if(REFRAIN_BUILD_CLI)
  list(JOIN mpi_environment " " settings)
  set_property(SOURCE "${command_line}" PROPERTY COMPILE_DEFINITIONS
               "LAUNCHER=\"env ${settings} '${MPIEXEC_EXECUTABLE}'\"")
endif()
if(REFRAIN_BUILD_EXAMPLES)
  add_test_on(3 example_over_ranks example_over_ranks)
  set_tests_properties(example_over_ranks PROPERTIES PASS_REGULAR_EXPRESSION
                       "^converged in 2[01][0-9] iterations on 3 ranks\nthe hottest point has 751.3")
endif()
if(REFRAIN_BUILD_PERF)
  add_test_on(2 rank_benchmark_rows_agree rank_benchmark --side 12 --iterations 9 --rounds 1)
endif()
