# refrain_conformance_suite(<target> SPACES <class>... [HEADERS <file>...] [BACKEND <name>]
#                           [GUARD <class>])
#
# Makes a program that runs the conformance suite on these spaces, and gives CTest its cases, named
# after each class. It needs doctest. HEADERS declare the classes. BACKEND is as for refrain_compile.
# A GUARD is made before the first test and destroyed after the last.
macro(refrain_conformance_suite)
  _refrain_enable_languages()
  _refrain_conformance_suite(${ARGV})
endmacro()

function(_refrain_conformance_suite target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "BACKEND;GUARD" "SPACES;HEADERS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SPACES)
    message(FATAL_ERROR "refrain_conformance_suite: expected a target, then SPACES and their classes")
  endif()
  find_package(doctest REQUIRED)
  find_package(Threads REQUIRED)
  set(suite "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")

  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${target}_suite")

  # In the order in which a new backend should make them pass.
  add_executable(${target})
  _refrain_test_group(${target} main "${suite}" main)
  if(NOT _refrain_without_core)
    _refrain_test_group(${target} views "${suite}" views subviews view_shapes)
    set(patterns patterns policies teams scans atomics philox complex several_totals
                 array_totals reproducible_sums sorting past_32_bits)
    if(_refrain_brief)  # Refrain's own CI leaves the slowest parts to its main backends
      list(REMOVE_ITEM patterns past_32_bits)
    endif()
    _refrain_test_group(${target} patterns "${suite}" ${patterns})
    _refrain_test_group(${target} graphs "${suite}" recordings swaps static_graph concurrently
                        temporaries foreign_work random_sequences threads leaks)
    _refrain_test_group(${target} programs "${suite}" programs step_policies program_memory
                        composed_programs step_tables batches)
    _refrain_test_group(${target} faults "${suite}" nested_teams vector_lanes kernel_faults checks)
    set_property(SOURCE "${programs}" "${faults}" PROPERTY COMPILE_OPTIONS  # some bodies narrow their index
                 "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-Wno-conversion")
  endif()
  if(NOT _refrain_brief AND NOT _refrain_without_solvers)
    set(solvers sparse_matrix cg bicgstab minimal_residuals stopping scaling failed_solves
                preconditioners monitored_solves real_matrices)
    if(NOT _refrain_prefix STREQUAL "fast_math.")
      list(APPEND solvers csr_matrix multigrid)
      _refrain_test_group(${target} batch_solvers "${suite}" batch_solves batch_swarms)
    endif()
    _refrain_test_group(${target} solvers "${suite}" ${solvers})
    _refrain_test_group(${target} more_solvers "${suite}" statements operators enqueued_solves
                        unread_failures swarm swarm_runs)
  endif()
  set(kernel_tests ${patterns} ${graphs} ${programs} ${faults} ${solvers} ${batch_solvers} ${more_solvers})
  if(NOT given_BACKEND)
    set(given_BACKEND "${REFRAIN_BACKEND}")
  endif()
  if(given_BACKEND STREQUAL "kokkos")  # whose headers may need the device's compiler
    list(APPEND kernel_tests ${views} ${main})
  endif()
  _refrain_compile(${target} BACKEND ${given_BACKEND} SOURCES ${kernel_tests})

  set(declarations "")
  foreach(header IN LISTS given_HEADERS)
    string(APPEND declarations "#include \"${header}\"\n")
  endforeach()
  foreach(space IN LISTS given_SPACES)
    string(APPEND declarations "TYPE_TO_STRING(${space});\n")
    string(REGEX REPLACE ".*::" "" name "${space}")
    _refrain_add_cases(${_refrain_prefix}${name} ${target} "--test-case=*<${space}>")
  endforeach()
  list(JOIN given_SPACES ", " types)
  list(TRANSFORM given_SPACES REPLACE "(.+)" "\"\\1\"" OUTPUT_VARIABLE names)
  list(JOIN names ", " names)
  set(SUITE_GUARD "${given_GUARD}")
  configure_file("${suite}/spaces.hpp.in" "${generated}/spaces.hpp" @ONLY)

  target_include_directories(${target} PRIVATE "${generated}" "${suite}" "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_definitions(${target} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES doctest::doctest Threads::Threads)
endfunction()

# Adds files of a folder to a target as one source, whose path it gives in `group`. Most of the time
# of compiling them apart would go on the headers and templates that they share.
function(_refrain_test_group target group folder)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"${folder}/\\1.cpp\"\n")
  list(JOIN ARGN "" text)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}_suite/${group}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "@text@" @ONLY)
  target_sources(${target} PRIVATE "${source}")
  set(${group} "${source}" PARENT_SCOPE)
endfunction()

# Cases without their device or their data show as skipped.
function(_refrain_add_cases name target filter)
  add_test(NAME ${name} COMMAND ${target} ${filter} --test-suite-exclude=*data)
  add_test(NAME ${name}.data COMMAND ${target} ${filter} --test-suite=*data)
  set_tests_properties(${name} ${name}.data PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()
