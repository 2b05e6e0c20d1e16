#pragma once

#include "server/service/hub.h"

namespace meshci::service {

// Removes what is older than the configuration keeps. Results, curves and diagnoses always stay.
void sweep(const Hub& hub, const store::Store& store, Time now);

double free_gib(const platform::Path& path);

}  // namespace meshci::service
