_refrain_library(refrain_checked
  src/blocks.cpp src/checked.cpp src/crew.cpp src/faults.cpp src/fiber.cpp src/host_pointers.cpp
  src/lane_watch.cpp src/queue.cpp src/trials.cpp src/witness.cpp)
target_link_libraries(refrain_checked PUBLIC refrain_core)
