lifetime_check_ship_files(lifetime_check_python_host "${CMAKE_CURRENT_SOURCE_DIR}" ${LIFETIME_CHECK_PARTS}/python
  answer.py locate.py watching.py worker.py lifetime_check/*.py lifetime_check/py.typed)

# Every pytest of an environment loads the plugin, which then asks the command for the package.
lifetime_check_ship_files(lifetime_check_pytest "${CMAKE_CURRENT_SOURCE_DIR}"
  ${LIFETIME_CHECK_PARTS}/pytest pytest_lifetime_check/*.py)
if(SKBUILD)
  install(DIRECTORY pytest_lifetime_check DESTINATION "${SKBUILD_PLATLIB_DIR}"
    FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
endif()
