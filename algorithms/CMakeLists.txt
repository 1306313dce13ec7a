_refrain_library(refrain_algorithms
  src/host_matrix.cpp src/matrix_market_reader.cpp src/matrix_market_writer.cpp
  src/output_file.cpp src/poisson.cpp src/solve.cpp src/swarm.cpp src/swarm_checks.cpp
  src/text_reader.cpp src/triplets.cpp)
target_link_libraries(refrain_algorithms PUBLIC refrain_core)
