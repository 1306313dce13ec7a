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
       -DCMAKE_CUDA_ARCHITECTURES=75-virtual)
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

if(with_cuda)
  if(WAY STREQUAL "git" AND NOT "${found};${missing}" MATCHES "libcudart")
    message(FATAL_ERROR "A shared library with kernels has a CUDA runtime of its own")
  elseif(NOT WAY STREQUAL "git" AND "${found};${missing}" MATCHES "libcudart")
    message(FATAL_ERROR "A program without shared libraries needs CUDA's to start")
  endif()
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
  expect(fails "static assertion" ${build} --target MISSTATED)
  foreach(sentence IN ITEMS "a Vector, not a formula" "holds one product" "cannot use dot or norm"
          "cannot be assigned a vector" "take no product" "vectors, not numbers"
          "only Vectors and Numbers" "is not const" "call passes only" "from 0 to 23" "this is none"
          "overwrite its own input" "or an Operator" "value_type must be" "not of the program"
          "no formula of Numbers" "cannot multiply a Twinned")
    if(NOT printed MATCHES "static assertion failed[^\n]*${sentence}")
      message(FATAL_ERROR "The compiler did not say \"${sentence}\":\n${printed}")
    endif()
  endforeach()
endif()
if(with_cuda)
  expect(fails "calling a __host__ function" ${build} --target HOST_CALL)
  expect(fails "calling a __host__ function" ${build} --target HOST_MEMBERS)
  foreach(member IN ITEMS PlainObjective TeamObjective Matrix::diagonal Matrix::times Total LaneBody
                          "Entries<.*1>" "Entries<.*2>" "Entries<.*3>" "Entries<.*4>")
    if(NOT printed MATCHES "calling a __host__ function[^\n]*${member}")
      message(FATAL_ERROR "The compiler let a kernel call the host's ${member}:\n${printed}")
    endif()
  endforeach()
  expect(fails "reaches host code" ${build} --target HOST_CONSTEXPR)
  foreach(function IN ITEMS "std::complex" checked_half from_table "copy")
    if(NOT printed MATCHES "reaches host code in [^\n]*${function}")
      message(FATAL_ERROR "The build let a kernel reach host code in ${function}:\n${printed}")
    endif()
  endforeach()
  expect(fails "closure type for a lambda" ${build} --target PLAIN_LAMBDA)
  expect(fails "pass it to refrain_compile" ${build} --target NOT_SENT_TO_NVCC)

  # A GPU that nvcc does not know stops no build for the host.
  expect(succeeds ".*" "${COMPILER}" -shared -fPIC "${CMAKE_CURRENT_LIST_DIR}/stand_in_driver.cpp"
         -o "${FOLDER}/libcuda.so.1")
  function(expect_with_gpu capability pattern)
    expect(succeeds "${pattern}" "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${FOLDER}"
           CAPABILITY=${capability} ${configure} -B "${FOLDER}/${capability}" -DREFRAIN_BACKEND=openmp)
  endfunction()
  expect_with_gpu(20 "leaving out the CUDA backends, as .* sm_20, and Refrain needs sm_70")
  expect_with_gpu(990 "sm_990, so the driver will compile the PTX")
elseif(HAS_MPI AND WAY STREQUAL "package" AND BACKEND STREQUAL "openmp")
  file(GLOB_RECURSE package "${FOLDER}/second place/*/refrain-config.cmake")
  file(READ "${package}" text)
  string(REGEX REPLACE "(_refrain_built_with_mpi )\"[^\"]*\"" "\\1\"another MPI\"" text "${text}")
  file(WRITE "${package}" "${text}")
  expect(fails "built with[ \n]+another MPI" ${configure})
endif()
