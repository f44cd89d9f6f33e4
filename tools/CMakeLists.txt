lifetime_check_library(lifetime_check_cli
  SOURCES
    cli/bench.cpp
    cli/command_line.cpp
    cli/compare.cpp
    cli/config.cpp
    cli/dispatch.cpp
    cli/cython_lines.cpp
    cli/display.cpp
    cli/emit.cpp
    cli/explain.cpp
    cli/explore.cpp
    cli/init.cpp
    cli/installation.cpp
    cli/limits.cpp
    cli/list.cpp
    cli/locator.cpp
    cli/merge.cpp
    cli/native_libraries.cpp
    cli/outputs.cpp
    cli/pairs.cpp
    cli/programs.cpp
    cli/publishing.cpp
    cli/replay.cpp
    cli/report.cpp
    cli/run.cpp
    cli/scripts.cpp
    cli/setup.cpp
    cli/suite.cpp
    cli/suite_reader.cpp
    cli/targets.cpp
    cli/under.cpp
    cli/watch.cpp
    cli/watch_reader.cpp
    cli/watched_process.cpp
  USES lifetime_check_runner lifetime_check_reports lifetime_check::cli11)
lifetime_check_compile_quickly(lifetime_check_cli)
add_subdirectory(cli/managed)

add_executable(lifetime-check cli/main.cpp)
# The linker keeps the first copy of each template, which has to be an optimised one.
target_link_libraries(lifetime-check PRIVATE
  -Wl,--whole-archive lifetime_check_runner lifetime_check_reports -Wl,--no-whole-archive lifetime_check_cli)
lifetime_check_ship(lifetime-check bin "")

if(libdw_INCLUDE_DIR AND libdw_LIBRARY)
  add_subdirectory(symbols)
endif()
if(LIFETIME_CHECK_BENCH)
  add_subdirectory(bench)
endif()
