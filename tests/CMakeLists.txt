find_package(doctest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

set(kernel_tests cg.cpp concurrently.cpp drawings.cpp enqueued_solves.cpp foreign_work.cpp leaks.cpp
    operators.cpp patterns.cpp philox.cpp programs.cpp random_sequences.cpp real_matrices.cpp
    recordings.cpp static_graph.cpp swarm.cpp swarm_runs.cpp)
set(plain_tests main.cpp matrix_market.cpp openmp.cpp solver_memory.cpp standard_functions.cpp
    swarm_on_host.cpp swarm_options.cpp views.cpp)
if(REFRAIN_HAS_CUDA)
  list(APPEND kernel_tests cuda_graph.cpp cuda_interop.cpp vendor_operators.cpp)
  list(APPEND plain_tests lowering_choice.cpp)
endif()

_refrain_program(refrain_tests ${kernel_tests} ${plain_tests})
target_link_libraries(refrain_tests PRIVATE doctest::doctest OpenMP::OpenMP_CXX Threads::Threads)
target_compile_definitions(refrain_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
refrain_compile(refrain_tests BACKEND ${every_backend} SOURCES ${kernel_tests})
if(REFRAIN_HAS_CUDA)
  target_link_libraries(refrain_tests PRIVATE CUDA::cublas)
endif()
if(REFRAIN_BUILD_CLI)
  find_package(nlohmann_json REQUIRED)
  target_sources(refrain_tests PRIVATE command_line.cpp command_line_optimize.cpp)
  target_link_libraries(refrain_tests PRIVATE nlohmann_json::nlohmann_json)
  add_dependencies(refrain_tests refrain_cli)
endif()

# Two entries for each backend, so that one without its device or its data shows as skipped.
function(add_suite name filter)
  add_test(NAME ${name} COMMAND refrain_tests ${filter} --test-suite-exclude=*data)
  add_test(NAME ${name}.data COMMAND refrain_tests ${filter} --test-suite=*data)
  set_tests_properties(${name} ${name}.data PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()
add_suite(common "--test-case-exclude=*<refrain::*")
add_suite(openmp "--test-case=*<refrain::OpenMP>")
add_suite(cuda "--test-case=*<refrain::Cuda>")
add_suite(cuda-graph "--test-case=*<refrain::CudaGraph>")

# A program of its own, as inline functions built with this flag must not meet the others.
_refrain_program(fast_math_test fast_math.cpp)
target_link_libraries(fast_math_test PRIVATE refrain::refrain doctest::doctest)
target_compile_options(fast_math_test PRIVATE -ffast-math)
add_test(NAME fast_math COMMAND fast_math_test)

function(add_consumer way backend)
  add_test(NAME consumer.${way}.${backend}.builds
           COMMAND "${CMAKE_COMMAND}" -DWAY=${way} -DBACKEND=${backend}
                   "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
                   "-DBUILT=${PROJECT_BINARY_DIR}"
                   "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/consumer-${way}-${backend}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/consumer/check.cmake")
endfunction()
set(ways subdirectory git)
if(REFRAIN_INSTALL)
  list(APPEND ways package)
endif()
foreach(way IN LISTS ways)
  add_consumer(${way} openmp)
  if(REFRAIN_HAS_CUDA)
    add_consumer(${way} cuda-graph)
  endif()
endforeach()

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
  add_example(example_device_loop "the root of 10000 is 100,")
  add_example(example_fit_ode "^target_reached.* [1-9][0-9]* of [0-9]+ model runs failed\nrates 1.5 1 0.75 2\n")
  add_example(example_ask_and_tell "^target_reached at depth 3 and speed 0.5\n")
  add_example(demo "openmp +region +converged")
endif()
if(REFRAIN_BUILD_PERF)
  # It times nothing here: it fails if its rows end at different residuals.
  add_test(NAME benchmark_rows_agree COMMAND cg_benchmark --sides 32,50 --seconds 0)
  if(REFRAIN_HAS_CUDA)
    add_test(NAME launch_benchmark_rows_agree COMMAND launch_benchmark --seconds 0)
    add_test(NAME swarm_benchmark_rows_agree COMMAND swarm_benchmark --seconds 0 --iterations 10)
    set_tests_properties(launch_benchmark_rows_agree swarm_benchmark_rows_agree
                         PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  endif()
endif()
