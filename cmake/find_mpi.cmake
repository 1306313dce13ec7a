# Sets REFRAIN_HAS_MPI, or else REFRAIN_MPI_OBSTACLE. AUTO looks for MPI in Refrain's own build.
# Elsewhere it takes one that the project has found already. A search that fails still leaves the
# target MPI::MPI_CXX, so that shows nothing. An installed package sets _refrain_built_with_mpi.

set(REFRAIN_HAS_MPI OFF CACHE INTERNAL "")
string(TOUPPER "${REFRAIN_MPI}" _refrain_wish)
if(NOT _refrain_wish STREQUAL "AUTO" AND NOT REFRAIN_MPI)
  set(REFRAIN_MPI_OBSTACLE "REFRAIN_MPI is ${REFRAIN_MPI}" CACHE INTERNAL "")
  return()
endif()

if(NOT MPI_CXX_FOUND)
  if(NOT _refrain_wish STREQUAL "AUTO")
    find_package(MPI REQUIRED COMPONENTS CXX)
  elseif(CMAKE_PROJECT_NAME STREQUAL "refrain" OR TARGET MPI::MPI_CXX)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
endif()
if(NOT MPI_CXX_FOUND)
  set(REFRAIN_MPI_OBSTACLE "no MPI was found" CACHE INTERNAL "")
  return()
endif()

# The two families of MPI differ in the types of their handles.
include(CheckCXXSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
set(CMAKE_REQUIRED_QUIET ON)
string(MD5 _refrain_check "${MPI_CXX_INCLUDE_DIRS};${MPI_CXX_LIBRARIES}")
check_cxx_symbol_exists(OPEN_MPI mpi.h REFRAIN_OPEN_MPI_${_refrain_check})
cmake_pop_check_state()
set(REFRAIN_MPI_FAMILY "MPICH or one of its kin")
if(REFRAIN_OPEN_MPI_${_refrain_check})
  set(REFRAIN_MPI_FAMILY "Open MPI")
endif()
if(_refrain_built_with_mpi AND NOT _refrain_built_with_mpi STREQUAL REFRAIN_MPI_FAMILY)
  set(REFRAIN_MPI_OBSTACLE
      "this Refrain was built with ${_refrain_built_with_mpi}, and the MPI found is ${REFRAIN_MPI_FAMILY}; build both with the same one"
      CACHE INTERNAL "")
  message(STATUS "Refrain: leaving out MPI, as ${REFRAIN_MPI_OBSTACLE}")
  return()
endif()

set(REFRAIN_HAS_MPI ON CACHE INTERNAL "")
message(STATUS "Refrain: found MPI ${MPI_CXX_VERSION}")
