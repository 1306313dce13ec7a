_refrain_library(refrain_ranks src/exchange.cpp src/halo.cpp src/ranks.cpp src/transport.cpp)
target_link_libraries(refrain_ranks PUBLIC refrain_algorithms MPI::MPI_CXX)
