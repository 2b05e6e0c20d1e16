#pragma once

#include <string>

#include "common/core/history.h"

namespace meshci::report {

std::string xml_text(std::string_view text);

// One test case a job. A job that may fail, and one that has not ended, is skipped.
std::string junit_xml(const Pipeline& pipeline, const Review& review);

}  // namespace meshci::report
