#pragma once

#include <string>

#include "common/core/checkup.h"
#include "server/report/documents.h"
#include "server/report/text.h"

namespace meshci::report {

std::string checkup_text(const Checkup& checks, Style style);

struct CheckupDocument {
  Checkup checks;
};

}  // namespace meshci::report
