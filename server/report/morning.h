#pragma once

#include <string>

#include "core/morning.h"
#include "report/pipeline_text.h"

namespace meshci::report {

std::string morning_text(const Morning& morning, const Invocation& invocation, Style style);
std::string morning_markdown(const Morning& morning, const Invocation& invocation);
std::string morning_json(const Morning& morning, const Invocation& invocation);

}  // namespace meshci::report
