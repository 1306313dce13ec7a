_refrain_library(refrain_cuda_graph
  src/capture.cpp src/choice.cpp src/graph_cache.cpp src/graphs.cpp)
target_link_libraries(refrain_cuda_graph PUBLIC refrain_cuda PRIVATE ${_refrain_cuda_runtime})
