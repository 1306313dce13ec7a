# Builds and runs the consumer in FOLDER, with BACKEND, GENERATOR and COMPILER.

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

string(COMPARE NOTEQUAL "${BACKEND}" openmp with_cuda)
set(build "${CMAKE_COMMAND}" --build "${FOLDER}" --parallel 2)
expect(succeeds ".*" "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${FOLDER}" -G "${GENERATOR}"
       "-DCMAKE_CXX_COMPILER=${COMPILER}" -DREFRAIN_BACKEND=${BACKEND} -DREFRAIN_CUDA=${with_cuda})
expect(succeeds ".*" ${build})
expect(succeeds "default space: ${BACKEND}\n" "${FOLDER}/consumer")
message(STATUS "${printed}")

expect(fails "[Ii]mplicit capture of .*this" ${build} --target CAPTURED_THIS)
if(with_cuda)
  expect(fails "calling a __host__ function" ${build} --target HOST_CALL)
  expect(fails "pass it to refrain_compile" ${build} --target NOT_SENT_TO_NVCC)
endif()
