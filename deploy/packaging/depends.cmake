# cpack runs this, to add meshci's libraries to the package's Depends. The other programs need none. Its own
# CPACK_DEBIAN_PACKAGE_SHLIBDEPS takes the program `file` besides.

find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps)
  message(FATAL_ERROR "dpkg-shlibdeps is missing: install dpkg-dev, or run scripts/package")
endif()
set(folder "${CPACK_PACKAGE_DIRECTORY}/shlibdeps")
file(WRITE "${folder}/debian/control" "")  # It does not start without one.
execute_process(COMMAND ${shlibdeps} -O "${CPACK_MESHCI_BIN_DIR}/meshci"
  WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE found ERROR_VARIABLE said OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REMOVE_RECURSE "${folder}")
if(NOT found MATCHES "^shlibs:Depends=(.+)")
  message(FATAL_ERROR "dpkg-shlibdeps failed: ${said}")
endif()
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_1}")
