# The meters of a snapshot, which a running process loads. They take the heap over, as a
# sanitizer does, and write x86-64 code.
if(LIFETIME_CHECK_SANITIZE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

set(meters components detour foreign_slots fork malloc_hooks memory memory_map old_pointers
  origins own_memory quarantine reachability redirection resources tracked_heap unread_globals x86_64)
list(TRANSFORM meters REPLACE ".+" "../../meters/snapshot/\\0.cpp")
set(python allocator api_results border call_watch count_log cpython entry_points frames
  free_threading holders imports lines losses miscounts native_counts object_graph planted_faults scan sightings snapshot
  wrapping_functions)
list(TRANSFORM python REPLACE ".+" "../../hosts/python/snapshot/\\0.cpp")
set(twins call_sites confinement count_watch difference faults fork_server inheritance objects page_guard
  processor python_call recipes repetition schedule small_ints supervision twin twin_heap walls)
list(TRANSFORM twins REPLACE ".+" "../../twins/\\0.cpp")
set(program levels portions preloading python_part watcher)
list(TRANSFORM program REPLACE ".+" "../program/\\0.cpp")

add_library(lifetime_check_snapshot SHARED ${meters} ${python} ${twins} ${program}
  process_end.cpp suite_interface.cpp suite_observer.cpp worker_interface.cpp)
target_link_libraries(lifetime_check_snapshot PRIVATE lifetime_check_meters)
target_link_options(lifetime_check_snapshot PRIVATE LINKER:-z,now LINKER:-z,nodelete
  LINKER:--no-undefined "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/snapshot.map")
lifetime_check_precompile(lifetime_check_snapshot)
lifetime_check_ship(lifetime_check_snapshot ${LIFETIME_CHECK_PARTS} "")
