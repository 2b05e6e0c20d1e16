#pragma once

#include "cli/command.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::cli {

// The one report that run, resume and show all end with.
ExitCode print_report(const Options& options, const store::Store& store, const Pipeline& pipeline);

InputError abandonment(const Options& options, const Pipeline& pipeline);

}  // namespace meshci::cli
