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

_refrain_program(mpi_tests mpi/main.cpp)
_refrain_test_group(mpi_tests over_ranks "${CMAKE_CURRENT_LIST_DIR}" patterns matrices solves
                    failures swarms)
target_include_directories(mpi_tests PRIVATE mpi "${PROJECT_SOURCE_DIR}/conformance")
target_compile_definitions(mpi_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(mpi_tests PRIVATE refrain::mpi doctest::doctest openmp_instances)

foreach(ranks IN ITEMS 1 2 3 5)
  add_test_on(${ranks} Mpi.host.${ranks} mpi_tests --test-case-exclude=*Cuda*
              --test-suite-exclude=data)
endforeach()
add_test_on(3 Mpi.host.data mpi_tests --test-case-exclude=*Cuda* --test-suite=data)
if(REFRAIN_HAS_CUDA AND NOT REFRAIN_BRIEF_TESTS)
  refrain_compile(mpi_tests BACKEND cuda SOURCES "${over_ranks}")
  target_compile_definitions(mpi_tests PRIVATE WITH_CUDA)
  foreach(ranks IN ITEMS 2 4)
    add_test_on(${ranks} Mpi.CudaGraph.${ranks} mpi_tests --test-case=*Cuda*)
  endforeach()
else()
  refrain_compile(mpi_tests BACKEND openmp SOURCES "${over_ranks}")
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
