meshci_library(core FOLDERS core PUBLIC tl::expected nlohmann_json::nlohmann_json PRIVATE Boost::headers date::date)

meshci_library(platform FOLDERS platform EXCEPT platform/encoding.cpp PUBLIC meshci_core)
meshci_embed_text(meshci_platform platform/import_guard.py)
# This stands apart so that the static agent need not link ICU.
meshci_library(encoding SOURCES platform/encoding.cpp PUBLIC meshci_platform PRIVATE ICU::uc PkgConfig::RE2)

meshci_library(yaml FOLDERS yaml PUBLIC meshci_encoding PRIVATE PkgConfig::LIBYAML PkgConfig::RE2)

# These stand apart because the static agent needs them, and none of the libraries that the rest does.
set(spool logs/mask.cpp logs/spool.cpp logs/xid.cpp)
meshci_library(spool SOURCES ${spool} PUBLIC meshci_platform PRIVATE ZLIB::ZLIB)
meshci_library(logs FOLDERS logs EXCEPT ${spool}
  PUBLIC meshci_encoding meshci_spool
  PRIVATE fmt::fmt PkgConfig::RE2 PkgConfig::ZSTD ZLIB::ZLIB)
