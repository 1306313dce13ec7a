_refrain_library(refrain_checked
  src/blocks.cpp
  src/checked.cpp
  src/deferring_queue.cpp
  src/faults.cpp
  src/fiber.cpp
  src/overlaps.cpp
  src/team_scheduler.cpp
  src/transfers.cpp
  src/replay/atomic_log.cpp
  src/replay/atomic_replay.cpp
  src/replay/differences.cpp
  src/replay/independence.cpp
  src/replay/other_orders.cpp
  src/replay/overlap_check.cpp
  src/replay/replay.cpp
  src/replay/runs.cpp
  src/replay/snapshot.cpp
  src/replay/team_of_one.cpp)
target_link_libraries(refrain_checked PUBLIC refrain_core)
# Replays spend most of their time in this file, and are most used in unoptimised builds.
set_property(SOURCE src/replay/differences.cpp PROPERTY COMPILE_OPTIONS -O3)

# A fiber's jumps must not be fortified, and would break a shadow stack. A program runs without one
# if any of its objects is not marked as ready for it. These flags keep the file out of the unity.
set(fiber_options -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND fiber_options -fcf-protection=none)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND fiber_options -mbranch-protection=none)
endif()
set_property(SOURCE src/fiber.cpp PROPERTY COMPILE_OPTIONS ${fiber_options})
