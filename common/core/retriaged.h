#pragma once

#include <cstdint>
#include <string>

#include "common/core/diagnosis.h"

namespace meshci {

// An attempt that has been diagnosed a second time.
struct Retriaged {
  std::int64_t pipeline = 0;
  std::string job;
  int attempt = 1;
  Diagnosis before;
  Diagnosis after;

  // Wording and signatures differ between versions, so they do not count as changes.
  bool changed() const {
    return before.category != after.category || before.ranks != after.ranks || before.rule != after.rule;
  }
};

}  // namespace meshci
