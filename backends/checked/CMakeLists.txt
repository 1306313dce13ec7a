_refrain_library(refrain_checked
  src/blocks.cpp src/checked.cpp src/crew.cpp src/deferring_queue.cpp src/faults.cpp src/fiber.cpp
  src/overlaps.cpp src/transfers.cpp src/trials/atomic_log.cpp src/trials/atomic_replay.cpp
  src/trials/differences.cpp src/trials/independence.cpp src/trials/other_orders.cpp
  src/trials/overlap_trial.cpp src/trials/runs.cpp src/trials/team_of_one.cpp src/trials/trials.cpp
  src/trials/witness.cpp)
target_link_libraries(refrain_checked PUBLIC refrain_core)
# Trials spend most of their time in this file, and are most used in unoptimised builds.
set_property(SOURCE src/trials/differences.cpp PROPERTY COMPILE_OPTIONS -O3)

# A fiber's jumps must not be fortified, and would break a shadow stack. A program runs without one
# if any of its objects is not marked as ready for it. These flags keep the file out of the unity.
set(fiber_options -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND fiber_options -fcf-protection=none)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND fiber_options -mbranch-protection=none)
endif()
set_property(SOURCE src/fiber.cpp PROPERTY COMPILE_OPTIONS ${fiber_options})
