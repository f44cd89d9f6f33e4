add_library(planted_native MODULE planted/planted_native.cpp)
target_link_libraries(planted_native PRIVATE lifetime_check_faults)
lifetime_check_stand_alone(planted_native tests "")

add_executable(unit_tests
  unit/baseline_test.cpp
  unit/blame_test.cpp
  unit/sightings_test.cpp
  unit/closing_test.cpp
  unit/confirmation_test.cpp
  unit/container_test.cpp
  unit/covering_test.cpp
  unit/finding_groups_test.cpp
  unit/gate_test.cpp
  unit/growth_test.cpp
  unit/limits_test.cpp
  unit/model_test.cpp
  unit/ownership_test.cpp
  unit/plan_test.cpp
  unit/program_test.cpp
  unit/rise_test.cpp
  unit/rust_names_test.cpp
  unit/shrinker_test.cpp
  unit/snapshot_test.cpp
  unit/suite_test.cpp
  unit/trigger_test.cpp
  unit/variation_test.cpp
  # The rest of their library would take this program's heap over.
  ../harness/meters/snapshot/components.cpp
  ../harness/meters/snapshot/foreign_slots.cpp
  ../harness/meters/snapshot/memory_map.cpp
  ../harness/meters/snapshot/x86_64.cpp)
target_link_libraries(unit_tests PRIVATE
  lifetime_check_options lifetime_check_reports lifetime_check_runner GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE LIFETIME_CHECK_SOURCES="${PROJECT_SOURCE_DIR}")
lifetime_check_precompile(unit_tests)
lifetime_check_compile_quickly(unit_tests)
add_test(NAME unit_tests COMMAND unit_tests)

if(LIFETIME_CHECK_SANITIZE MATCHES "address")
  # The coverage that guides libFuzzer.
  target_compile_options(lifetime_check_model PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(lifetime_check_runner PRIVATE -fsanitize=fuzzer-no-link)
else()
  set(only_for_the_linter EXCLUDE_FROM_ALL)
endif()
foreach(name steps tensor tool_log)
  add_executable(fuzz_${name} ${only_for_the_linter} fuzz/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE lifetime_check_runner)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
