find_package(doctest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

set(kernel_tests cg.cpp operators.cpp patterns.cpp programs.cpp real_matrices.cpp recordings.cpp)
set(plain_tests main.cpp matrix_market.cpp openmp.cpp solver_memory.cpp views.cpp)
if(REFRAIN_HAS_CUDA)
  list(APPEND kernel_tests cuda_graph.cpp)
  list(APPEND plain_tests lowering_choice.cpp)
endif()

_refrain_program(refrain_tests ${kernel_tests} ${plain_tests})
target_link_libraries(refrain_tests PRIVATE doctest::doctest OpenMP::OpenMP_CXX Threads::Threads)
target_compile_definitions(refrain_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
refrain_compile(refrain_tests BACKEND ${every_backend} SOURCES ${kernel_tests})
if(REFRAIN_BUILD_CLI)
  find_package(nlohmann_json REQUIRED)
  target_sources(refrain_tests PRIVATE command_line.cpp)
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

set(consumer_backends openmp)
if(REFRAIN_HAS_CUDA)
  list(APPEND consumer_backends cuda-graph)
endif()
foreach(backend IN LISTS consumer_backends)
  add_test(NAME consumer.${backend}.builds
           COMMAND "${CMAKE_COMMAND}" -DBACKEND=${backend} "-DGENERATOR=${CMAKE_GENERATOR}"
                   "-DCOMPILER=${CMAKE_CXX_COMPILER}"
                   "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/consumer-${backend}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/consumer/check.cmake")
endforeach()

function(add_example target pattern)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}"
                       FAIL_REGULAR_EXPRESSION "_limit;stagnated;definite;non_finite"
                       SKIP_REGULAR_EXPRESSION "CUDA cannot run")
endfunction()
if(REFRAIN_BUILD_EXAMPLES)
  add_example(example_solve "^converged in 2[01][0-9] iterations")
  add_example(example_device_loop "the root of 10000 is 100,")
  add_example(demo "openmp +region +converged")
endif()
if(REFRAIN_BUILD_PERF)
  # It times nothing here: it fails if its rows end at different residuals.
  add_test(NAME benchmark_rows_agree COMMAND cg_benchmark --sides 32,50 --seconds 0)
endif()
