#pragma once

#include "cli/commands.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::cli {

// The one report that run, resume and show all end with.
ExitCode print_report(const Arguments& arguments, const store::Store& store, const Pipeline& pipeline);

InputError abandonment(const Arguments& arguments, const Pipeline& pipeline);

}  // namespace meshci::cli
