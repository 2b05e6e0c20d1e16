meshci_library(demo SOURCES play.cpp story.cpp PUBLIC meshci_store PRIVATE fmt::fmt)

function(embed_project name folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.py ${folder}/*.yaml ${folder}/*.jsonl)
  meshci_embed(meshci_demo ${name} ROOT ${folder} FILES ${files})
endfunction()
embed_project(example_project ${PROJECT_SOURCE_DIR}/examples/toy)
embed_project(demo_project ${CMAKE_CURRENT_SOURCE_DIR}/project)
