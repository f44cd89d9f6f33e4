lifetime_check_library(lifetime_check_model
  SOURCES
    model/clause.cpp
    model/dtype.cpp
    model/escaping.cpp
    model/lifecycle.cpp
    model/rule.cpp
    model/run.cpp
    model/source_files.cpp
    model/step_parser.cpp
    model/tags.cpp
    model/tensor.cpp
    model/text.cpp
    model/variation.cpp
    model/verb.cpp)

lifetime_check_library(lifetime_check_wire
  SOURCES
    run/wire/channel.cpp
    run/wire/journal.cpp
    run/wire/protocol.cpp
    run/wire/suite_journal.cpp
    run/wire/watch_journal.cpp
  USES lifetime_check_model lifetime_check::json)

lifetime_check_library(lifetime_check_judge
  SOURCES
    judge/closing.cpp
    judge/decide.cpp
    judge/findings.cpp
    judge/floor.cpp
    judge/growth.cpp
    judge/candidates.cpp
    judge/ownership.cpp
    judge/pairs.cpp
    judge/program.cpp
    judge/rise.cpp
    judge/scenarios.cpp
    judge/severity.cpp
    judge/sightings.cpp
    judge/suite.cpp
    judge/timeline.cpp
    judge/trial.cpp
    judge/trigger.cpp
  USES lifetime_check_model)

lifetime_check_library(lifetime_check_meters
  SOURCES
    meters/allocator_audit.cpp
    meters/self_test.cpp
    meters/failing_allocation.cpp
    meters/fault_handler.cpp
    meters/free_diversion.cpp
    meters/free_watch.cpp
    meters/guard_pages.cpp
    meters/handles.cpp
    meters/leak_site.cpp
    meters/ledger.cpp
    meters/lenders.cpp
    meters/libc_heap.cpp
    meters/loaded_module.cpp
    meters/process_size.cpp
    meters/recorder.cpp
    meters/safe_memory.cpp
    meters/signal_stack.cpp
    meters/stack_source.cpp
    meters/stack_trace.cpp
    meters/tool_link.cpp
  USES lifetime_check_wire lifetime_check::valgrind Threads::Threads ${CMAKE_DL_LIBS})

add_library(lifetime_check_heap SHARED meters/heap_counter.cpp)
target_compile_options(lifetime_check_heap PRIVATE -fno-exceptions -fno-builtin -fno-plt)
target_link_libraries(lifetime_check_heap PRIVATE ${CMAKE_DL_LIBS})
lifetime_check_ship(lifetime_check_heap ${LIFETIME_CHECK_PARTS} "")

add_library(lifetime_check_engine SHARED
  hosts/engine_interface.cpp
  hosts/native/dlpack_struct_path.cpp
  hosts/native/from_blob_path.cpp
  hosts/native/native_host.cpp
  hosts/paths/arrow/columns.cpp
  hosts/paths/arrow/exports.cpp
  hosts/paths/arrow/lending.cpp
  hosts/paths/arrow/survey.cpp
  hosts/paths/dlpack_structs.cpp
  hosts/paths/layout.cpp
  hosts/python/arrow_path.cpp
  hosts/python/buffer_path.cpp
  hosts/python/buffer_source.cpp
  hosts/python/capsule_path.cpp
  hosts/python/capsules.cpp
  hosts/python/check_path.cpp
  hosts/python/dlpack_object_path.cpp
  hosts/python/exchange_path.cpp
  hosts/python/ndarray_path.cpp
  hosts/python/numpy_allocator.cpp
  hosts/python/object.cpp
  hosts/python/private_heap.cpp
  hosts/python/python_caller.cpp
  hosts/python/python_host.cpp
  hosts/python/python_stacks.cpp
  hosts/python/reference_watch.cpp
  hosts/python/result_items.cpp
  hosts/python/result_search.cpp
  hosts/python/source_object.cpp
  hosts/settling.cpp
  subjects/batch_run.cpp
  subjects/check/call_watch.cpp
  subjects/check/result_watch.cpp
  subjects/deep_run.cpp
  subjects/snapshot_run.cpp
  subjects/snapshots.cpp
  subjects/exchange/churn.cpp
  subjects/exchange/export_terms.cpp
  subjects/exchange/export_watch.cpp
  subjects/exchange/guarded_run.cpp
  subjects/growth/instruments.cpp
  subjects/growth/loop_run.cpp
  subjects/growth/meter_panel.cpp
  subjects/growth/pacer.cpp
  subjects/interpreter.cpp
  subjects/server.cpp)
target_link_libraries(lifetime_check_engine PRIVATE
  lifetime_check_meters lifetime_check_judge ${CMAKE_DL_LIBS})
target_link_options(lifetime_check_engine PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hosts/engine.map")
# A lazy first call saves all registers, for which a runtime's signal stack may have no room.
target_link_options(lifetime_check_engine PRIVATE LINKER:-z,now)
if(NOT LIFETIME_CHECK_SANITIZE)
  target_link_options(lifetime_check_engine PRIVATE LINKER:--no-undefined)
endif()
lifetime_check_precompile(lifetime_check_engine)
lifetime_check_ship(lifetime_check_engine ${LIFETIME_CHECK_PARTS} "")

add_executable(lifetime-check-worker hosts/native/worker_main.cpp)
target_link_libraries(lifetime-check-worker PRIVATE lifetime_check_engine)
if(LIFETIME_CHECK_SANITIZE)
  # It gets the sanitizer's runtime as a user's interpreter does: by preloading.
  target_link_libraries(lifetime-check-worker PRIVATE -fno-sanitize=all)
  set_source_files_properties(hosts/native/worker_main.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=all SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_options(lifetime-check-worker PRIVATE LINKER:--allow-shlib-undefined)
endif()
lifetime_check_ship(lifetime-check-worker ${LIFETIME_CHECK_PARTS} "$ORIGIN")

lifetime_check_ship_files(lifetime_check_headers "${CMAKE_CURRENT_SOURCE_DIR}/include" include *.h *.hpp)

lifetime_check_library(lifetime_check_runner
  SOURCES
    run/executor/adapter_names.cpp
    run/executor/batches.cpp
    run/executor/container.cpp
    run/executor/pool.cpp
    run/executor/process.cpp
    run/executor/rust_names.cpp
    run/executor/snapshot_executor.cpp
    run/executor/symbols.cpp
    run/executor/tool_log.cpp
    run/executor/worker.cpp
    run/explore/call_generator.cpp
    run/explore/explorer.cpp
    run/explore/generator.cpp
    run/explore/shrinker.cpp
    run/explore/simplification.cpp
    run/inquiry/blame.cpp
    run/inquiry/deep_round.cpp
    run/inquiry/confirmation.cpp
    run/inquiry/self_test.cpp
    run/inquiry/hang_filter.cpp
    run/inquiry/inquiry.cpp
    run/inquiry/runner.cpp
    run/inquiry/selection.cpp
    run/inquiry/stopwatch.cpp
    run/inquiry/summary.cpp
    run/plan/covering.cpp
    run/plan/plan.cpp
  USES lifetime_check_judge lifetime_check_meters)

# For adapters of libraries that have no DLPack header. It is the one that this build found.
get_target_property(dlpack_folder lifetime_check::dlpack INTERFACE_INCLUDE_DIRECTORIES)
lifetime_check_ship_files(lifetime_check_dlpack_header "${dlpack_folder}/dlpack"
  include/lifetime_check/fallback dlpack.h)
add_subdirectory(hosts/managed)
add_subdirectory(subjects/suite)
