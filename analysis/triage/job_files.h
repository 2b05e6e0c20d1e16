#pragma once

// Tells from their names which log files one job wrote. docs/triage.md lists the forms.

#include <string>
#include <vector>

#include "analysis/triage/scan/prefixes.h"

namespace meshci::triage {

struct JobFile {
  std::string path;
  Origin writer;  // What the path says of the process that wrote it.
};

// A process's standard output comes before its standard error.
using JobFiles = std::vector<JobFile>;

// Jobs are in the order of their first paths. Of a job that torchrun restarted only the last attempt is kept, and of
// Ray's folder only what its workers, its driver and its two daemons printed.
std::vector<JobFiles> jobs_among(const std::vector<std::string>& paths);

// For files that are known to be one job's, whatever their names.
JobFiles as_one_job(const std::vector<std::string>& paths);

}  // namespace meshci::triage
