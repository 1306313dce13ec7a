find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

set(plain_sources advice.cpp history.cpp info.cpp inputs.cpp main.cpp matrix_facts.cpp optimize.cpp
    outputs.cpp plot.cpp solve.cpp watcher.cpp)
_refrain_program(refrain_cli backends.cpp host_backends.cpp ${plain_sources})
set_target_properties(refrain_cli PROPERTIES OUTPUT_NAME refrain UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${plain_sources} PROPERTIES UNITY_GROUP commands)
target_link_libraries(refrain_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
refrain_compile(refrain_cli BACKEND ${every_backend} SOURCES backends.cpp)

# A library of its own, as Kokkos may change how each file of a target is compiled.
if(REFRAIN_HAS_KOKKOS)
  add_library(refrain_cli_kokkos STATIC kokkos_backend.cpp)
  _refrain_warnings(refrain_cli_kokkos)
  refrain_compile(refrain_cli_kokkos BACKEND kokkos)
  target_link_libraries(refrain_cli PRIVATE $<LINK_ONLY:refrain_cli_kokkos>)
  target_compile_definitions(refrain_cli PRIVATE WITH_KOKKOS)
endif()
