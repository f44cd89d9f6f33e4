target_sources(lifetime_check_engine PRIVATE
  ../dotnet/dotnet_entry.cpp
  ../dotnet/dotnet_frames.cpp
  ../jvm/jvm_entry.cpp
  ../jvm/jvm_frames.cpp
  bridge.cpp
  gc_handles.cpp
  idle_threads.cpp
  lent_arrays.cpp
  managed_exports.cpp
  managed_host.cpp
  managed_paths.cpp)

# As sources, so that building the product needs neither a JDK nor .NET.
lifetime_check_ship_files(lifetime_check_jvm_host "${CMAKE_CURRENT_SOURCE_DIR}/../jvm"
  ${LIFETIME_CHECK_PARTS}/jvm *.java)
lifetime_check_ship_files(lifetime_check_dotnet_host "${CMAKE_CURRENT_SOURCE_DIR}/../dotnet"
  ${LIFETIME_CHECK_PARTS}/dotnet *.cs *.json)
lifetime_check_ship_files(lifetime_check_managed_adapters "${PROJECT_SOURCE_DIR}/scenarios/targets"
  ${LIFETIME_CHECK_PARTS}/targets *.java *.cs)
