#pragma once

// What an incident's issue says, in Markdown. What comes from logs, recipes and commits stays text, and begins no line.

#include <string>

#include "common/core/morning.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

// An incident, as one pipeline shows it.
struct IssueSubject {
  const Pipeline& pipeline;
  const MorningIncident& entry;
  Invocation invocation;
  std::string dashboard;  // Its address, or empty if that is not known.
};

std::string issue_title(const IssueSubject& subject);

// The cause, the evidence, the jobs, the owners and the commands. Some job of the pipeline must have ended so.
std::string issue_description(const IssueSubject& subject);

std::string returned_comment(const IssueSubject& subject);

// For an issue that someone has closed.
std::string still_failing_comment(const Pipeline& pipeline);

std::string culprit_comment(const Culprit& culprit, const Invocation& invocation);

// `entry` is null if the fix is not this pipeline's news.
std::string fixed_comment(const Pipeline& pipeline, const MorningIncident* entry);

}  // namespace meshci::report
