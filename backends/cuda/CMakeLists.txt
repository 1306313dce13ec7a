_refrain_library(refrain_cuda
  src/check.cpp src/device_queue.cpp src/fill.cu src/launch.cpp src/probe.cu)
# With the static runtime a program still starts on a machine that has no CUDA at all.
target_link_libraries(refrain_cuda PUBLIC refrain_core PRIVATE CUDA::cudart_static)
