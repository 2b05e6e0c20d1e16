# How every file is compiled and linked.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of a file's time goes to the same headers and templates as its neighbours'. A target that is compiled as one unit
# pays for them once. Its files then share one unnamed namespace, so their private names must differ.
option(CMAKE_UNITY_BUILD "Compile each target as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# No NDEBUG: a broken invariant should stop a release build too.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises both inside std::string and std::optional, on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(MESHCI_WERROR)
  add_compile_options(-Werror)
endif()

if(MESHCI_SANITIZE)
  add_compile_options(-fsanitize=${MESHCI_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MESHCI_SANITIZE})
endif()
if(MESHCI_SANITIZE MATCHES "undefined")
  # These checks, one on each use of a pointer, are a third of the build's time. A null or wild pointer that is read still
  # stops the program.
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow)
endif()
if(MESHCI_SANITIZE MATCHES "address")
  # The sanitizers' tables hold millions of pointers, and relocating them would double the cost of each start.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let a second checkout use the first one's cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold MESHCI_HAS_MOLD)
if(MESHCI_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
