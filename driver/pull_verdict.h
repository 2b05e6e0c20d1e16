#pragma once

#include "core/pull_verdict.h"
#include "store/store.h"

namespace meshci::driver {

PullVerdict verdict_on(const store::Store& store, const Pipeline& pull);

}  // namespace meshci::driver
