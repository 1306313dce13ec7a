_refrain_library(refrain_cuda_graph src/capture.cpp src/choice.cpp src/graphs.cpp src/node_driver.cpp)
target_link_libraries(refrain_cuda_graph PUBLIC refrain_cuda PRIVATE CUDA::cudart_static)
