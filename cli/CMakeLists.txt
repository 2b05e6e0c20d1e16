add_subdirectory(demo)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
meshci_program(meshci SOURCES ${sources} LINK meshci_api meshci_demo CLI11::CLI11 fmt::fmt)
