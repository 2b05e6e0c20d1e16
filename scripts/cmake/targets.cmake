# The kinds of target. Headers are included from the root: #include "common/core/mesh.h".

# The caller's SOURCES and every .cpp file under its FOLDERS, less its EXCEPT.
function(meshci_sources result)
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  if(arg_FOLDERS)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_FOLDERS})
    list(REMOVE_ITEM found ${arg_EXCEPT})
    list(FILTER found EXCLUDE REGEX "(^|/)\\.[^/]*$") # Editors and scripts/lint leave hidden files for a while.
  endif()
  set(${result} ${arg_SOURCES} ${found} PARENT_SCOPE)
endfunction()

# meshci_library(name [FOLDERS folder...] [SOURCES file...] [PUBLIC library...] [PRIVATE library...]) defines
# meshci_<name>.
function(meshci_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;EXCEPT;SOURCES;PUBLIC;PRIVATE")
  meshci_sources(sources)
  add_library(meshci_${name} STATIC ${sources})
  target_include_directories(meshci_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(meshci_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# meshci_program(name [FOLDERS folder...] [SOURCES file...] LINK library...)
function(meshci_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;EXCEPT;SOURCES;LINK")
  meshci_sources(sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  target_compile_definitions(${name} PRIVATE MESHCI_VERSION="${PROJECT_VERSION}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MESHCI_BIN_DIR})
endfunction()

# meshci_embed(target name ROOT folder FILES file...) builds the files into the target, as meshci::embedded::<name>().
# They are relative to the folder, and may be generated.
function(meshci_embed target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "ROOT" "FILES")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/scripts/cmake/embed.cmake)
  list(TRANSFORM arg_FILES PREPEND ${arg_ROOT}/ OUTPUT_VARIABLE paths)
  add_custom_command(OUTPUT ${source} DEPENDS ${script} ${paths} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DROOT=${arg_ROOT} "-DFILES=${arg_FILES}" -DOUTPUT=${source} -P ${script})
  target_sources(${target} PRIVATE ${source})
endfunction()

# meshci_embed_text(target file...) lets the target include each file as a string literal: #include "<name>.inc".
function(meshci_embed_text target)
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} TEXT)
    cmake_path(GET file FILENAME name)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"text(@TEXT@)text\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# meshci_test(folder [FOLDERS folder...] [SOURCES file...] LINK library...) defines <folder>_test.
function(meshci_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;LINK")
  meshci_sources(sources)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main)
  # Optimising test bodies takes far longer than running them.
  target_compile_options(${folder}_test PRIVATE -O0)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST TEST_PREFIX ${folder}.
    PROPERTIES TIMEOUT 120 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()
