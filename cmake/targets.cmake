# The build tree is laid out as an installation is, so the CLI finds its parts in the same way.
set(LIFETIME_CHECK_PARTS lib/lifetime-check)
# pip unpacks a wheel's data into the environment's prefix.
if(SKBUILD)
  set(LIFETIME_CHECK_ROOT "${SKBUILD_DATA_DIR}/")
endif()

add_library(lifetime_check_options INTERFACE)
target_include_directories(lifetime_check_options INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/harness/include")
target_compile_definitions(lifetime_check_options INTERFACE
  LIFETIME_CHECK_VERSION="${PROJECT_VERSION}")
target_compile_options(lifetime_check_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${LIFETIME_CHECK_WERROR}>:-Werror>)
target_link_libraries(lifetime_check_options INTERFACE lifetime_check::dlpack lifetime_check::fmt)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # Older releases see overlaps and overflows inside std::string that are not there.
  target_compile_options(lifetime_check_options INTERFACE
    -Wno-array-bounds -Wno-restrict -Wno-stringop-overread)
endif()

if(LIFETIME_CHECK_SANITIZE)
  # The engine has its own copy of the C++ runtime, and so of the type information.
  target_compile_options(lifetime_check_options INTERFACE -fsanitize=${LIFETIME_CHECK_SANITIZE}
    -fno-sanitize=vptr,function -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(lifetime_check_options INTERFACE -fsanitize=${LIFETIME_CHECK_SANITIZE})
endif()

# For code whose speed nobody sees. The optimiser takes most of a build's time.
function(lifetime_check_compile_quickly target)
  target_compile_options(${target} PRIVATE -O0 -U_FORTIFY_SOURCE)
endfunction()

function(lifetime_check_precompile target)
  if(CMAKE_UNITY_BUILD)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE
    <fmt/format.h> <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory>
    <optional> <set> <span> <string> <vector>)
endfunction()

# A static library of the product: lifetime_check_library(NAME SOURCES ... USES ...).
function(lifetime_check_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC lifetime_check_options ${arg_USES})
  lifetime_check_precompile(${name})
endfunction()

# Gives a binary its own C++ runtime and no search path but `rpath`, so that it neither needs the
# build environment nor fights a target's libstdc++. SHARED_RUNTIME leaves the runtime out.
function(lifetime_check_stand_alone target folder rpath)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "${rpath}")
  target_link_libraries(${target} PRIVATE lifetime_check_options)
  if(NOT "SHARED_RUNTIME" IN_LIST ARGN)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  endif()
  get_target_property(type ${target} TYPE)
  # A program has to export the sanitizer's runtime.
  if(NOT (LIFETIME_CHECK_SANITIZE AND type STREQUAL "EXECUTABLE"))
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DBINARY=$<TARGET_FILE:${target}>" "-DRPATH=${rpath}"
            -P "${PROJECT_SOURCE_DIR}/cmake/set_rpath.cmake")
endfunction()

# The same, for a binary that is installed.
function(lifetime_check_ship target folder rpath)
  lifetime_check_stand_alone(${target} "${folder}" "${rpath}" ${ARGN})
  install(PROGRAMS "$<TARGET_FILE:${target}>" DESTINATION "${LIFETIME_CHECK_ROOT}${folder}")
endfunction()

# Ships the files under `source` that match the patterns, in `folder` of the prefix.
function(lifetime_check_ship_files name source folder)
  list(TRANSFORM ARGN PREPEND "${source}/")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${source}" ${ARGN})
  foreach(file IN LISTS files)
    set(copy "${PROJECT_BINARY_DIR}/${folder}/${file}")
    add_custom_command(OUTPUT "${copy}" DEPENDS "${source}/${file}" VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy "${source}/${file}" "${copy}")
    list(APPEND copies "${copy}")
    cmake_path(GET file PARENT_PATH subfolder)
    install(FILES "${source}/${file}" DESTINATION "${LIFETIME_CHECK_ROOT}${folder}/${subfolder}")
  endforeach()
  add_custom_target(${name} ALL DEPENDS ${copies})
endfunction()

# Ships copies of shared libraries that a program of ours needs, in `folder` of the prefix.
function(lifetime_check_ship_libraries folder)
  foreach(library IN LISTS ARGN)
    cmake_path(GET library FILENAME name)
    configure_file("${library}" "${PROJECT_BINARY_DIR}/${folder}/${name}" COPYONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${folder}/${name}" DESTINATION "${LIFETIME_CHECK_ROOT}${folder}")
  endforeach()
endfunction()

# Ships the licences of conda packages whose code goes along, and a list of where each is from.
# A system's libraries stay on their system.
function(lifetime_check_ship_licences file_of_the_environment)
  cmake_path(GET file_of_the_environment PARENT_PATH prefix)
  while(NOT EXISTS "${prefix}/conda-meta" AND prefix MATCHES "/.")
    cmake_path(GET prefix PARENT_PATH prefix)
  endwhile()
  foreach(package IN LISTS ARGN)
    file(GLOB records "${prefix}/conda-meta/${package}-[0-9]*.json")
    foreach(record IN LISTS records)
      file(READ "${record}" contents)
      foreach(field version license extracted_package_dir)
        string(JSON ${field} ERROR_VARIABLE ignored GET "${contents}" ${field})
      endforeach()
      file(GLOB texts "${extracted_package_dir}/info/licenses/*")
      if(package MATCHES "^lib(stdcxx|gcc)$")
        file(GLOB texts "${prefix}/share/licenses/libstdc++/*")
      endif()
      if(license MATCHES "GPL-3")
        # The lesser licence and the exception only add to this one, which binutils has.
        file(GLOB general "${extracted_package_dir}/../binutils_impl*/info/licenses/COPYING3")
        list(APPEND texts ${general})
      endif()
      if(NOT texts)
        message(WARNING "The licence of ${package} is no longer in conda's cache of packages")
      endif()
      set(folder share/licenses/lifetime-check/${package})
      file(WRITE "${PROJECT_BINARY_DIR}/${folder}/ORIGIN" "${package} ${version} (${license}), unchanged "
        "from conda-forge. The recipe of that package names its source.\n")
      install(FILES ${texts} "${PROJECT_BINARY_DIR}/${folder}/ORIGIN"
        DESTINATION "${LIFETIME_CHECK_ROOT}${folder}")
    endforeach()
  endforeach()
endfunction()
