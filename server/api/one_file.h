#pragma once

#include <string>

#include "store/sql/store.h"

namespace meshci::api {

// The dashboard with its own copy of the answers about one pipeline, so that it needs no service. Of the logs it has
// only the ends, and the lines around the evidence.
std::string one_file(const store::Store& store, const Pipeline& pipeline);

}  // namespace meshci::api
