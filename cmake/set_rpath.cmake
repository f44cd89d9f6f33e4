# conda-forge's compilers write their own folder into every RPATH, whatever CMake asks for.
if(RPATH)
  file(RPATH_SET FILE "${BINARY}" NEW_RPATH "${RPATH}")
else()
  file(RPATH_REMOVE FILE "${BINARY}")
endif()
