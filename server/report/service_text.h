#pragma once

// What the service's own commands and routes print.

#include <string>
#include <vector>

#include "common/core/pruned.h"
#include "common/core/token.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

std::string tokens_text(const std::vector<Token>& tokens, Time now, Style style);

std::string audit_text(const std::vector<AuditEntry>& entries, Style style);

std::string queue_text(bool is_paused, int running_jobs);

std::string pruned_text(const Pruned& pruned, bool dry_run);

std::string badge_svg(const std::string& label, std::optional<PipelineStatus> status);

// `url` is empty if the demo is not being served.
std::string demo_text(const std::string& url, const std::string& token, const Invocation& invocation,
                      const std::string& tree);

}  // namespace meshci::report
