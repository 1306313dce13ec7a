_refrain_library(refrain_core
  src/copy.cpp src/csr_view.cpp src/error.cpp src/memory.cpp src/policies.cpp src/recorder.cpp
  src/recording.cpp)
