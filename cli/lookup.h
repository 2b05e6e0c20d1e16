#pragma once

// From the words on a command line to the things that they name.

#include "cli/flags.h"
#include "common/core/pipeline.h"
#include "server/report/pipeline_text.h"
#include "store/sql/store.h"

namespace meshci::cli {

Result<platform::Path> state_path(const Options& options);
Result<store::Store> open_store(const Options& options, store::Access access = store::Access::read);
// A plan needs no state directory, so one that cannot be read only means that no earlier runs are known.
std::optional<store::Store> store_if_readable(const Options& options);

struct Found {
  store::Store store;
  Pipeline pipeline;
};
Result<Found> find_pipeline(const Options& options, const std::string& word, store::Access access = store::Access::read,
                            const store::Line& line = {});

struct FoundJob : Found {
  Job job;
};
Result<FoundJob> find_job(const Options& options, const JobCommand& named, store::Access access = store::Access::read);

// Why a job has no attempt to show.
InputError never_started(const Job& job);

// Plans, and prints the project file's warnings.
Result<operations::Planned> plan_and_warn(const Options& options, const operations::Request& request);

report::Invocation invocation_of(const Options& options);

}  // namespace meshci::cli
