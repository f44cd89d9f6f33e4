lifetime_check_library(lifetime_check_scenarios
  SOURCES catalogue.cpp input_file.cpp toml_table.cpp
  USES lifetime_check_model lifetime_check::tomlplusplus)

lifetime_check_library(lifetime_check_faults
  SOURCES faults/library.cpp faults/side_effects.cpp
  USES Threads::Threads)

add_library(reference MODULE targets/reference.cpp)
set_target_properties(reference PROPERTIES PREFIX "")
target_link_libraries(reference PRIVATE lifetime_check_faults)
lifetime_check_ship(reference ${LIFETIME_CHECK_PARTS}/targets "")

# These open their library at run time, so building them needs nothing of it.
foreach(library libtorch mxnet)
  add_library(${library}_adapter MODULE targets/${library}.cpp)
  set_target_properties(${library}_adapter PROPERTIES PREFIX "" OUTPUT_NAME ${library})
  target_link_libraries(${library}_adapter PRIVATE ${CMAKE_DL_LIBS})
  lifetime_check_ship(${library}_adapter ${LIFETIME_CHECK_PARTS}/targets "")
endforeach()

lifetime_check_ship_files(lifetime_check_adapters "${CMAKE_CURRENT_SOURCE_DIR}/targets"
  ${LIFETIME_CHECK_PARTS}/targets *.py)
lifetime_check_ship_files(lifetime_check_data "${CMAKE_CURRENT_SOURCE_DIR}/data"
  ${LIFETIME_CHECK_PARTS}/scenarios *.toml)
