_refrain_library(refrain_checked
  src/blocks.cpp src/checked.cpp src/crew.cpp src/differences.cpp src/faults.cpp src/fiber.cpp src/host_pointers.cpp
  src/lane_watch.cpp src/queue.cpp src/trials.cpp src/witness.cpp)
target_link_libraries(refrain_checked PUBLIC refrain_core)
# Trials spend most of their time in this file, and are most used in unoptimised builds.
set_property(SOURCE src/differences.cpp PROPERTY COMPILE_OPTIONS -O3)
