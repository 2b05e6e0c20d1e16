#pragma once

#include <string>

#include "common/core/morning.h"
#include "server/report/documents.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

std::string morning_text(const Morning& morning, const Invocation& invocation, Style style);
std::string morning_markdown(const Morning& morning, const Invocation& invocation);

struct ReportDocument {
  Morning morning;
};

}  // namespace meshci::report
