cmake_minimum_required(VERSION 3.22)
project(signals LANGUAGES C)

option(FAULT "Build the extension with its fault" OFF)

find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)

add_custom_command(OUTPUT signals.c DEPENDS signals.pyx VERBATIM
  COMMAND Python::Interpreter -m cython "${CMAKE_CURRENT_SOURCE_DIR}/signals.pyx" -o signals.c)
Python_add_library(signals MODULE WITH_SOABI signals.c)
target_compile_definitions(signals PRIVATE FAULT=$<BOOL:${FAULT}>)
