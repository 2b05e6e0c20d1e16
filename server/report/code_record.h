#pragma once

// The code that one attempt ran.

#include <optional>
#include <string>

#include "common/core/code_record.h"
#include "server/report/text.h"

namespace meshci::report {

struct CodeDocument {
  std::optional<CodeRecord> record;
};

// Without `with_functions`, each file's functions are only counted.
std::string code_text(const std::optional<CodeRecord>& record, bool with_functions, Style style);

}  // namespace meshci::report
