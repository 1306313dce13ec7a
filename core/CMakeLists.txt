_refrain_library(refrain_core
  src/concurrently.cpp src/copy.cpp src/csr_view.cpp src/domains.cpp src/to_dot.cpp src/error.cpp
  src/footprint.cpp src/foreign_work.cpp src/host_memory.cpp src/memory.cpp src/owner.cpp
  src/recorder.cpp src/recording.cpp src/repeated_columns.cpp src/static_graph.cpp
  src/strided_copy.cpp src/view.cpp)
