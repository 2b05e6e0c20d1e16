#pragma once

#include "store/sql/store.h"

namespace meshci::driver {

// Stores the kernel messages that the nodes' daemons saw while a job's last attempt ran. Its agents must have ended.
// Returns false, and stores nothing, while the daemons should be given a moment more to report.
bool collect_kernel_messages(store::Store& store, const Pipeline& pipeline, const Job& job, Time now);

}  // namespace meshci::driver
