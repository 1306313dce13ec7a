# Only headers, so that a project which finds the package may bring a Kokkos of its own.
add_library(refrain_kokkos_headers INTERFACE)
target_include_directories(refrain_kokkos_headers
                           INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
