#pragma once

// From the words on a command line to the things that they name.

#include "cli/commands.h"
#include "common/core/pipeline.h"
#include "server/report/pipeline_text.h"
#include "store/sql/store.h"

namespace meshci::cli {

Result<platform::Path> state_path(const Arguments& arguments);
Result<store::Store> open_store(const Arguments& arguments, store::Access access);

struct Found {
  store::Store store;
  Pipeline pipeline;
};
Result<Found> find_pipeline(const Arguments& arguments, store::Access access);

// The pipeline that is named, or else the latest regular one that has ended, on --branch if that is given.
Result<Found> find_night(const Arguments& arguments);
InputError no_run_on(const std::string& branch);

Result<Job> find_job(const Pipeline& pipeline, const std::string& name);

// Why a job has no attempt to show.
InputError never_started(const Job& job);

// Plans, and prints the project file's warnings.
Result<operations::Planned> find_plan(const Arguments& arguments);

report::Invocation invocation_of(const Arguments& arguments);

}  // namespace meshci::cli
