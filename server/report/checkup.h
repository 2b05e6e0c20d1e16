#pragma once

#include <string>

#include "common/core/checkup.h"
#include "server/report/text.h"

namespace meshci::report {

std::string checkup_text(const Checkup& checks, Style style);
std::string checkup_json(const Checkup& checks);

}  // namespace meshci::report
