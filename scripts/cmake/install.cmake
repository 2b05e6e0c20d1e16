# What `cmake --install` and `cpack` lay down. docs/install.md lists it.

# The programs find each other in their own folder.
install(TARGETS meshci ci-agent meshci-probe DESTINATION bin)
if(MESHCI_HAS_CUDA)
  install(TARGETS meshci-probe-cuda DESTINATION bin)
endif()

# Side by side as they are here, so that the links between them hold.
install(DIRECTORY deploy docs examples recipes/schemas DESTINATION share/meshci
  PATTERN __pycache__ EXCLUDE PATTERN envs EXCLUDE PATTERN packaging EXCLUDE)
install(PROGRAMS deploy/slurm-health-check DESTINATION share/meshci/deploy)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/meshci)
install(FILES agent/python/meshci_probes.py DESTINATION share/meshci/probes/python)
install(FILES LICENSE DESTINATION share/doc/meshci RENAME copyright)
install(FILES deploy/meshci.service deploy/ci-agent.service DESTINATION lib/systemd/system)

# Made from the programs' own help as they are installed, so that a build alone needs no Python.
string(CONFIGURE [[
  find_program(python python3 REQUIRED)
  get_filename_component(share "${CMAKE_INSTALL_PREFIX}/share" ABSOLUTE)
  message(STATUS "Installing: manual pages and completions under $ENV{DESTDIR}${share}")
  execute_process(
    COMMAND "${python}" -B "@PROJECT_SOURCE_DIR@/deploy/packaging/write_help_files.py" "$ENV{DESTDIR}${share}" @PROJECT_VERSION@
            "$<TARGET_FILE:meshci>" "$<TARGET_FILE:ci-agent>" "$<TARGET_FILE:meshci-probe>"
    OUTPUT_VARIABLE written COMMAND_ERROR_IS_FATAL ANY)
  list(TRANSFORM written PREPEND "${share}/")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${written})
]] write_help_files @ONLY)
install(CODE "${write_help_files}")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The meshci developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cluster CI for distributed training frameworks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "meshci sizes and checks a team's training recipes, runs them on Slurm or on
one machine, and says what broke, on which rank and since which commit.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, git (>= 1:2.38), tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git-lfs, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS slurm-client)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_MESHCI_BIN_DIR ${MESHCI_BIN_DIR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/deploy/packaging/depends.cmake)
include(CPack)
