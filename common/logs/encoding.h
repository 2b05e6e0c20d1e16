#pragma once

#include <string>

#include "common/core/error.h"

namespace meshci::logs {

// Converts UTF-16 that starts with a byte order mark, and drops the mark of UTF-8. Other bytes pass unchanged. `file`
// is for messages.
Result<std::string> to_utf8(std::string bytes, const std::string& file);

}  // namespace meshci::logs
