# find_package(lifetime-check) gives the program, the adapters' headers and one function.

get_filename_component(_lifetime_check_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET lifetime-check::lifetime-check)
  add_executable(lifetime-check::lifetime-check IMPORTED)
  set_target_properties(lifetime-check::lifetime-check PROPERTIES
    IMPORTED_LOCATION "${_lifetime_check_prefix}/bin/lifetime-check")
  add_library(lifetime-check::adapter INTERFACE IMPORTED)
  set_target_properties(lifetime-check::adapter PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_lifetime_check_prefix}/include")
endif()
unset(_lifetime_check_prefix)

# lifetime_check_add_test(NAME name [TARGETS target...] [CONFIG file] [BASELINE file] [PYTHON exe]
#                         [OPTIONS option...])
# A target may be a CMake library that is an adapter. Paths are relative to the source folder.
function(lifetime_check_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;CONFIG;BASELINE;PYTHON" "TARGETS;OPTIONS")
  if(NOT arg_NAME OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "lifetime_check_add_test needs NAME, and takes TARGETS, CONFIG, BASELINE, "
                        "PYTHON and OPTIONS; it was given: ${ARGV}")
  endif()
  set(arguments)
  foreach(target IN LISTS arg_TARGETS)
    if(TARGET "${target}")
      # `torch` is also the name of an imported library.
      get_target_property(is_imported "${target}" IMPORTED)
      if(NOT is_imported)
        set(target "$<TARGET_FILE:${target}>")
      endif()
    endif()
    list(APPEND arguments "${target}")
  endforeach()
  foreach(option config baseline python)
    string(TOUPPER ${option} keyword)
    if(arg_${keyword})
      list(APPEND arguments --${option} "${arg_${keyword}}")
    endif()
  endforeach()
  add_test(NAME "${arg_NAME}" COMMAND lifetime-check::lifetime-check run ${arguments} ${arg_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()
