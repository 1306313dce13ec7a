find_package(OpenMP REQUIRED COMPONENTS CXX)

_refrain_library(refrain_openmp src/cores.cpp src/openmp.cpp src/region.cpp)
target_link_libraries(refrain_openmp PUBLIC refrain_core PRIVATE OpenMP::OpenMP_CXX)
