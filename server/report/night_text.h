#pragma once

// What the driver did about a pipeline's jobs, beyond running them: retries, holds, the budget, excluded hosts.

#include <string>

#include "server/report/pipeline_text.h"

namespace meshci::report {

// Empty if the driver did none of those.
std::string night_text(const Pipeline& pipeline, const Invocation& invocation, Style style);

// "passed on retry, after gpu_hardware", or what a job that has not started is waiting for. Often empty.
std::string remark_text(const Job& job);

}  // namespace meshci::report
