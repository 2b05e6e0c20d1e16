#pragma once

// What has become of an incident, in words. `pipeline` is the one that it is seen from.

#include <string>
#include <vector>

#include "common/core/incident.h"
#include "server/report/outline.h"

namespace meshci::report {

// The command that bisects a job of the pipeline's project. It finds a fix if `bad` is the older end.
Detail bisect_detail(const PipelineHeader& pipeline, const Invocation& invocation, const std::string& job,
                     const Milestone& good, const Milestone& bad, const std::vector<std::string>& more = {});

// How each job that has left the incident did so, and what the retries of the others have shown.
std::vector<Detail> progress_details(const Incident& incident, const PipelineHeader& pipeline,
                                     const Invocation& invocation);

std::string incidents_text(const std::vector<Incident>& incidents, const PipelineHeader& pipeline,
                           const Invocation& invocation, Style style);

// Names the jobs that a new quarantine has left red. It is empty if there are none.
std::string uncovered_text(const std::vector<std::string>& jobs, Style style);

}  // namespace meshci::report
