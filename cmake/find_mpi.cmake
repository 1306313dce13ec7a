# Sets REFRAIN_HAS_MPI, or else REFRAIN_MPI_OBSTACLE. AUTO looks for MPI in Refrain's own build.
# Elsewhere it takes one that the project has found already. A search that fails still leaves the
# target MPI::MPI_CXX, so that shows nothing.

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

set(REFRAIN_HAS_MPI ON CACHE INTERNAL "")
message(STATUS "Refrain: MPI ${MPI_CXX_VERSION}")
