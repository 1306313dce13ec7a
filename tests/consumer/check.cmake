# Builds and runs the consumer in FOLDER, with BACKEND, GENERATOR and COMPILER. WAY is subdirectory,
# git, which also tries a shared library, or package, which installs from the build in BUILT.

cmake_minimum_required(VERSION 3.22)

# Runs a command, which must exit as `expected` (succeeds or fails) and print `pattern`.
function(expect expected pattern)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE text ERROR_VARIABLE text)
  set(outcome succeeds)
  if(status)
    set(outcome fails)
  endif()
  if(NOT outcome STREQUAL expected OR NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "Expected that this ${expected} with \"${pattern}\": ${ARGN}\n${text}")
  endif()
  set(printed "${text}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE "${FOLDER}")
string(COMPARE EQUAL "${BACKEND}" cuda-graph with_cuda)
set(configure "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${FOLDER}" -G "${GENERATOR}"
    "-DCMAKE_CXX_COMPILER=${COMPILER}" -DWAY=${WAY})
set(build "${CMAKE_COMMAND}" --build "${FOLDER}" --parallel 2)

if(WAY STREQUAL "package")
  expect(succeeds ".*" "${CMAKE_COMMAND}" --install "${BUILT}" --prefix "${FOLDER}/first place")
  file(RENAME "${FOLDER}/first place" "${FOLDER}/second place")
  list(APPEND configure "-DCMAKE_PREFIX_PATH=${FOLDER}/second place")
  if(NOT with_cuda)
    expect(fails "cuda needs CUDA, but" ${configure} -DREFRAIN_BACKEND=cuda
           -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON)
    expect(fails "no refrain::mip, as the comp" ${configure} -DREFRAIN_BACKEND=openmp -DPARTS=mip)
  endif()
else()
  list(APPEND configure -DREFRAIN_CUDA=${with_cuda})
endif()
if(WAY STREQUAL "git")
  set(repository "${FOLDER}/repository")
  foreach(part IN ITEMS CMakeLists.txt algorithms backends cmake conformance core include)
    file(COPY "${CMAKE_CURRENT_LIST_DIR}/../../${part}" DESTINATION "${repository}")
  endforeach()
  set(git git -C "${repository}" -c user.name=test -c user.email=test@example.invalid
      -c commit.gpgsign=false)
  expect(succeeds ".*" ${git} init --initial-branch=main)
  expect(succeeds ".*" ${git} add .)
  expect(succeeds ".*" ${git} commit --message=snapshot)
  list(APPEND configure "-DREPOSITORY=file://${repository}" -DBUILD_SHARED_LIBS=ON
       -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_ARCHITECTURES=75-virtual)
endif()
if(HAS_MPI AND WAY STREQUAL "package" AND BACKEND STREQUAL "openmp")
  list(APPEND configure -DPARTS=mpi)
else()
  list(APPEND configure -DPARTS=)
endif()

expect(succeeds ".*" ${configure} -DREFRAIN_BACKEND=${BACKEND})
expect(succeeds ".*" ${build})
expect(succeeds "default space: ${BACKEND}\n" "${FOLDER}/consumer")
message(STATUS "${printed}")

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${FOLDER}/consumer" RESOLVED_DEPENDENCIES_VAR found
     UNRESOLVED_DEPENDENCIES_VAR missing)
if("${found};${missing}" MATCHES "cublas|cusparse")
  message(FATAL_ERROR "The consumer links libraries that it does not use: ${found};${missing}")
endif()

if("${found};${missing}" MATCHES "libmpi")
  message(FATAL_ERROR "The consumer links MPI, which it does not use: ${found};${missing}")
endif()

if(WAY STREQUAL "git")  # the mistakes are the same whichever way
  return()
endif()
expect(fails "[Ii]mplicit capture of .*this" ${build} --target CAPTURED_THIS)
if(WAY STREQUAL "subdirectory")
  expect(fails "by reference" ${build} --target LOST_CHANGES)
  foreach(body IN ITEMS "parallel_reduce body" "scan.*s add" "parallel_scan body" "s reduce body"
                        "reduce_step body" "reduce_step update" update_step)
    if(NOT printed MATCHES "${body} takes its (total|State) by reference")
      message(FATAL_ERROR "The compiler let a ${body} change a copy:\n${printed}")
    endif()
  endforeach()
endif()
if(with_cuda)
  expect(fails "calling a __host__ function" ${build} --target HOST_CALL)
  expect(fails "calling a __host__ function" ${build} --target HOST_MEMBERS)
  foreach(member IN ITEMS PlainObjective TeamObjective Matrix::diagonal Matrix::times Total LaneBody)
    if(NOT printed MATCHES "calling a __host__ function[^\n]*${member}")
      message(FATAL_ERROR "The compiler let a kernel call the host's ${member}:\n${printed}")
    endif()
  endforeach()
  expect(fails "closure type for a lambda" ${build} --target PLAIN_LAMBDA)
  expect(fails "pass it to refrain_compile" ${build} --target NOT_SENT_TO_NVCC)
endif()
