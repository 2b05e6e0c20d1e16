meshci_library(service
  SOURCES bisections.cpp config.cpp courier.cpp delivery.cpp digest.cpp forge.cpp hook.cpp hub.cpp log.cpp loop.cpp
          mirror.cpp notices.cpp pull_answer.cpp pull_block.cpp pulls.cpp record.cpp refusal.cpp retention.cpp
          schedules.cpp start.cpp tokens.cpp web.cpp
  PUBLIC meshci_driver meshci_report
  PRIVATE CURL::libcurl fmt::fmt OpenSSL::Crypto PkgConfig::RE2)
