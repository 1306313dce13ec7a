find_package(doctest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

option(REFRAIN_BRIEF_TESTS "For CI: leave out the tests that ./dev asan or other suites repeat" OFF)
mark_as_advanced(REFRAIN_BRIEF_TESTS)

# The tests' host code takes far longer to optimise fully than to run. nvcc's -O is for the host only.
string(REPLACE -O3 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# With no GPU to run them, one architecture shows that they compile.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "${_refrain_guessed_architectures}")
  set(CMAKE_CUDA_ARCHITECTURES 90-real)
endif()

# A suite of ours, which also checks the examples.
function(add_suite target backend)
  _refrain_conformance_suite(${target} BACKEND ${backend} ${ARGN})
  _refrain_warnings(${target})
  _refrain_test_group(${target} examples "${CMAKE_CURRENT_SOURCE_DIR}" examples)
  _refrain_compile(${target} BACKEND ${backend} SOURCES "${examples}")
endfunction()

function(add_skipped name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED, as ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

set(spaces refrain::OpenMP)
set(kernel_tests drawings host_code plugin_user)
set(plain_tests divisors draws graphs_on_host host_memory openmp scaled_operators solver_memory
    sparse_layout standard_functions swarm_on_host swarm_options throttle)
if(REFRAIN_HAS_CUDA)
  if(REFRAIN_BRIEF_TESTS)  # without a GPU they are only compiled, and share their kernels' code
    add_skipped(Cuda "this build compiles the suite for CudaGraph alone")
  else()
    list(APPEND spaces refrain::Cuda)
  endif()
  list(APPEND spaces refrain::CudaGraph)
  list(APPEND kernel_tests cuda_bare_calls cuda_graph cuda_interop cuda_pool cuda_programs
       cuda_stress vast_matrix vendor_operators)
  list(APPEND plain_tests lowering_choice)
else()
  add_skipped(Cuda "${REFRAIN_CUDA_OBSTACLE}")
  add_skipped(CudaGraph "${REFRAIN_CUDA_OBSTACLE}")
endif()

add_suite(refrain_tests ${_refrain_every_backend} SPACES ${spaces} HEADERS more_spaces.hpp instances.hpp)
_refrain_test_group(refrain_tests own_kernels "${CMAKE_CURRENT_SOURCE_DIR}" ${kernel_tests})
_refrain_test_group(refrain_tests own_plain "${CMAKE_CURRENT_SOURCE_DIR}" ${plain_tests})
refrain_compile(refrain_tests BACKEND ${_refrain_every_backend} SOURCES ${own_kernels})
target_link_libraries(refrain_tests PRIVATE OpenMP::OpenMP_CXX openmp_instances)
if(REFRAIN_HAS_CUDA)
  target_link_libraries(refrain_tests PRIVATE CUDA::cublas cuda_instances)
  _refrain_program(cuda_contexts cuda_contexts.cpp)
  refrain_compile(cuda_contexts BACKEND cuda)
  add_test(NAME cuda_contexts COMMAND cuda_contexts)
  set_tests_properties(cuda_contexts PROPERTIES SKIP_RETURN_CODE 77)
endif()
add_library(plugin MODULE plugin.cpp)
_refrain_warnings(plugin)
refrain_compile(plugin BACKEND ${_refrain_every_backend})
set_target_properties(plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(refrain_tests plugin)
target_link_libraries(refrain_tests PRIVATE ${CMAKE_DL_LIBS})
if(REFRAIN_BUILD_CLI)
  find_package(nlohmann_json REQUIRED)
  set(command_tests command_line command_line_files command_line_optimize command_line_watching)
  if(REFRAIN_HAS_MPI)
    list(APPEND command_tests command_line_ranks)
  endif()
  _refrain_test_group(refrain_tests command_line "${CMAKE_CURRENT_SOURCE_DIR}" ${command_tests})
  target_link_libraries(refrain_tests PRIVATE nlohmann_json::nlohmann_json)
  add_dependencies(refrain_tests refrain_cli)
endif()
_refrain_add_cases(common refrain_tests "--test-case-exclude=*<refrain::*")
add_test(NAME plugin_on_Checked COMMAND refrain_tests "--test-case=*<refrain::Checked>")

if(REFRAIN_HAS_MPI)
  include(mpi/tests.cmake)
else()
  add_skipped(Mpi "${REFRAIN_MPI_OBSTACLE}")
endif()

add_suite(checked_tests checked SPACES refrain::Checked HEADERS instances.hpp)
target_link_libraries(checked_tests PRIVATE checked_instances)
_refrain_test_group(checked_tests own "${CMAKE_CURRENT_SOURCE_DIR}" checked planted_bugs)
# The reader's tests are in this program because it is the one that runs under the sanitizers.
set(reader_tests matrix_market mutated_files vector_files)
if(ZLIB_FOUND)
  list(APPEND reader_tests gzip)
  target_link_libraries(checked_tests PRIVATE ZLIB::ZLIB)
else()
  add_skipped(gzip "zlib was not found")
endif()
_refrain_test_group(checked_tests reader "${CMAKE_CURRENT_SOURCE_DIR}" ${reader_tests})
_refrain_add_cases(reader checked_tests "--test-case-exclude=*<refrain::*")
if(REFRAIN_BRIEF_TESTS)
  set_target_properties(checked_tests PROPERTIES EXCLUDE_FROM_ALL ON)
  set_tests_properties(Checked Checked.data reader reader.data PROPERTIES DISABLED ON)
endif()

if(REFRAIN_HAS_KOKKOS)
  set(_refrain_brief ${REFRAIN_BRIEF_TESTS})
  add_suite(kokkos_tests kokkos SPACES refrain::KokkosSpace HEADERS refrain/kokkos.hpp
            GUARD refrain::detail::kokkos::Runtime)
  target_sources(kokkos_tests PRIVATE beside_kokkos.cpp)
  refrain_compile(kokkos_tests BACKEND kokkos SOURCES beside_kokkos.cpp)
  add_test(NAME beside_kokkos COMMAND kokkos_tests --source-file=*beside_kokkos.cpp)
  set_tests_properties(beside_kokkos PROPERTIES SKIP_RETURN_CODE 77)
else()
  add_skipped(KokkosSpace "${REFRAIN_KOKKOS_OBSTACLE}")
endif()

# The solvers and the swarm as many users build them. It is a program of its own, as inline functions
# built with this flag must not meet the others.
function(add_fast_math_suite target)
  set(_refrain_brief OFF)
  set(_refrain_without_core ON)
  set(_refrain_prefix fast_math.)
  _refrain_conformance_suite(${target} BACKEND openmp SPACES refrain::OpenMP)
  _refrain_warnings(${target})
  target_compile_options(${target} PRIVATE -O2 -ffast-math)
  target_link_options(${target} PRIVATE -ffast-math)  # which flushes subnormal numbers
endfunction()
add_fast_math_suite(fast_math_tests)

add_test(NAME docs COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/docs.py")

function(add_consumer way backend)
  add_test(NAME consumer.${way}.${backend}.builds
           COMMAND "${CMAKE_COMMAND}" -DWAY=${way} -DBACKEND=${backend}
                   "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
                   "-DBUILT=${PROJECT_BINARY_DIR}" -DHAS_MPI=${REFRAIN_HAS_MPI}
                   "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/consumer-${way}-${backend}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/consumer/check.cmake")
endfunction()
add_consumer(subdirectory openmp)
if(REFRAIN_HAS_CUDA)
  add_consumer(git cuda-graph)
else()
  add_consumer(git openmp)
endif()
if(REFRAIN_INSTALL)
  add_consumer(package openmp)
  if(REFRAIN_HAS_CUDA)
    add_consumer(package cuda-graph)
  endif()
  add_consumer(package checked)
  if(REFRAIN_HAS_KOKKOS AND REFRAIN_KOKKOS_LANGUAGE STREQUAL "host" AND NOT Kokkos_ROOT)
    add_consumer(package kokkos)
  endif()
  add_test(NAME new_backend_passes_the_installed_suite
           COMMAND "${CMAKE_COMMAND}" "-DGENERATOR=${CMAKE_GENERATOR}"
                   "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DBUILT=${PROJECT_BINARY_DIR}"
                   "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/new-backend" -DBRIEF=${REFRAIN_BRIEF_TESTS}
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/new_backend.cmake")
endif()

function(add_example target pattern)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}"
                       FAIL_REGULAR_EXPRESSION "_limit;stagnated;definite;non_finite"
                       SKIP_REGULAR_EXPRESSION "CUDA cannot run")
endfunction()
if(REFRAIN_BUILD_EXAMPLES)
  add_example(example_first_kernel "^x . y = 1000\n")
  add_example(example_static_graph "^the mean position is 0.5\n1000 calls")
  add_example(example_implicit_heat "^100 solves, 0 failed.*error is below 1e-8")
  if(REFRAIN_HAS_CUDA)
    add_example(example_cublas_in_graph "^the largest eigenvalue is 101\n")
  endif()
  add_example(example_solve "^converged in 2[01][0-9] iterations")
  add_example(example_pipelined_cg "^converged in 1[89][0-9] iterations")
  add_example(example_power_method "^the largest eigenvalue is 3.84776\n")
  add_example(example_laplacian "^converged in [34][0-9] iterations")
  add_example(example_nas_cg "S: .* 375 .*as published.*W: .*as published.*A: .*as published")
  add_example(example_device_loop "the root of 10000 is 100,")
  add_example(example_shock_tube "t = 0.20 after [0-9]+ steps: mass 0.562500, shock speed 1.7[3-9]\n")
  add_example(example_fit_ode "^target_reached.* [1-9][0-9]* of [0-9]+ model runs failed\nrates 1.5 1 0.75 2\n")
  add_example(example_ask_and_tell "^target_reached at depth 3 and speed 0.5\n")
  add_example(example_relaxation "^[0-9]+ passes, and the error is [0-9.]+e-0[89]")
  add_example(example_stencil "the error is [0-9.]+e-1[4-9]")
  add_example(example_n_body "drifted by [0-9.]+e-0[5-9]")
  add_example(example_graph_search "^40000 of 40000 vertices are within 398 edges, and a distance of 696.5\n")
  add_example(example_compaction "^78498 primes below a million, the last 999983\n")
  add_example(example_teams "^15000 of 15000 entries are mirrored\n")
  add_example(example_new_values "^3 solves, 0 failed\n0 1\n10 [^\n]*\n20 [^\n]*\ncancelled\n")
  add_example(example_fit_line "^10 .*\ny = 3 . 0.5 t\n")
  if(REFRAIN_HAS_KOKKOS)
    add_example(example_beside_kokkos "x is 14\n")
  endif()
  add_example(demo "openmp +region +converged")
endif()
if(REFRAIN_BUILD_PERF)
  # These time nothing: they fail if their rows disagree.
  add_test(NAME benchmark_rows_agree
           COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/perf/run.py" cg host-cg rivals
                   --sides 32,50 --seconds 0 --programs "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" --out figures)
  if(TARGET swarm_quality)
    add_test(NAME swarm_quality_rows_agree COMMAND swarm_quality --seeds 2 --iterations 20)
  endif()
  add_test(NAME pattern_benchmark_rows_agree COMMAND pattern_benchmark --small --seconds 0 --parts host)
  if(REFRAIN_HAS_CUDA)
    add_test(NAME launch_benchmark_rows_agree COMMAND launch_benchmark --seconds 0)
    add_test(NAME solver_benchmark_rows_agree COMMAND solver_benchmark --sides 32,50 --seconds 0)
    add_test(NAME swarm_benchmark_rows_agree COMMAND swarm_benchmark --seconds 0 --iterations 10)
    add_test(NAME program_benchmark_rows_agree COMMAND program_benchmark --small --seconds 0)
    add_test(NAME pattern_benchmark_gpu_rows_agree
             COMMAND pattern_benchmark --small --seconds 0 --parts gpu,loops)
    set_tests_properties(launch_benchmark_rows_agree swarm_benchmark_rows_agree
                         program_benchmark_rows_agree
                         solver_benchmark_rows_agree pattern_benchmark_gpu_rows_agree
                         PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  endif()
endif()
