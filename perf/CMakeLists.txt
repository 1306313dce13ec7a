find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

_refrain_program(cg_benchmark eigen_baseline.cpp main.cpp refrain_host.cpp)
target_link_libraries(cg_benchmark PRIVATE refrain::refrain CLI11::CLI11 Eigen3::Eigen
                      OpenMP::OpenMP_CXX)
_refrain_program(reader_benchmark reading.cpp)
target_link_libraries(reader_benchmark PRIVATE refrain::refrain CLI11::CLI11)
_refrain_program(pattern_benchmark patterns.cpp patterns_host.cpp)
target_link_libraries(pattern_benchmark PRIVATE refrain::refrain CLI11::CLI11 OpenMP::OpenMP_CXX)
if(REFRAIN_HAS_CUDA)
  target_sources(pattern_benchmark PRIVATE pattern_loops.cpp patterns_gpu.cpp)
  refrain_compile(pattern_benchmark BACKEND cuda SOURCES pattern_loops.cpp patterns_gpu.cpp)

  add_library(vendor_baseline OBJECT vendor_baseline.cpp)
  _refrain_warnings(vendor_baseline)
  target_link_libraries(vendor_baseline PUBLIC refrain::refrain CUDA::cublas CUDA::cusparse)

  target_sources(cg_benchmark PRIVATE refrain_gpu.cpp vendor_graph.cpp)
  target_link_libraries(cg_benchmark PRIVATE vendor_baseline)
  refrain_compile(cg_benchmark BACKEND cuda SOURCES refrain_gpu.cpp vendor_graph.cpp)

  _refrain_program(solver_benchmark solver_contenders.cpp solvers.cpp)
  target_link_libraries(solver_benchmark PRIVATE vendor_baseline CLI11::CLI11)
  refrain_compile(solver_benchmark BACKEND cuda SOURCES solver_contenders.cpp)

  _refrain_program(launch_benchmark launches.cpp)
  target_link_libraries(launch_benchmark PRIVATE CLI11::CLI11)
  refrain_compile(launch_benchmark BACKEND cuda)

  _refrain_program(swarm_benchmark swarm_baseline.cpp swarm_speed.cpp)
  target_link_libraries(swarm_benchmark PRIVATE CLI11::CLI11)
  refrain_compile(swarm_benchmark BACKEND cuda)
endif()

find_package(pagmo QUIET)
if(pagmo_FOUND)
  _refrain_program(swarm_quality swarm_quality.cpp)
  target_link_libraries(swarm_quality PRIVATE refrain::refrain CLI11::CLI11 Pagmo::pagmo)
endif()
