# A user's project, which enables only CXX and has flags of its own. WAY says how it gets Refrain.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -DFROM_CXX_FLAGS -Wall -Werror -pedantic")
if(WAY STREQUAL "package")
  find_package(refrain REQUIRED)
elseif(WAY STREQUAL "git")
  include(FetchContent)
  FetchContent_Declare(refrain GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(refrain)
else()
  add_subdirectory(../.. refrain)
endif()

add_executable(consumer kernels.cpp main.cpp)
refrain_compile(consumer SOURCES kernels.cpp)
target_compile_options(consumer PRIVATE -Werror -Wpedantic $<$<COMPILE_LANGUAGE:CXX>:-DFROM_OPTIONS>)

foreach(mistake IN ITEMS HOST_CALL CAPTURED_THIS)
  add_library(${mistake} OBJECT EXCLUDE_FROM_ALL mistakes.cpp)
  target_compile_definitions(${mistake} PRIVATE ${mistake})
  refrain_compile(${mistake})
endforeach()

add_library(NOT_SENT_TO_NVCC OBJECT EXCLUDE_FROM_ALL ../../examples/solve.cpp)
target_link_libraries(NOT_SENT_TO_NVCC PRIVATE refrain::refrain)
