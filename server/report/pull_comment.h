#pragma once

// What is written back to a pull request, as Markdown.

#include <string>

#include "common/core/pull_verdict.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

std::string waiting_comment(const std::string& commit);
std::string unconfined_comment(const std::string& commit, const InputError& obstacle);
std::string running_comment(const Pipeline& pipeline);
std::string refused_comment(const std::string& commit, const InputError& error);
std::string checking_comment(const Pipeline& pipeline, const PullVerdict& verdict, std::int64_t base_pipeline);
std::string verdict_comment(const Pipeline& pipeline, const PullVerdict& verdict, const Invocation& invocation);

// One plain line, for a commit status.
std::string verdict_line(const Pipeline& pipeline, const PullVerdict& verdict);

}  // namespace meshci::report
