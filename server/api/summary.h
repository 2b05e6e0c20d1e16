#pragma once

#include "common/core/json.h"
#include "store/sql/store.h"

namespace meshci::api {

// A pipeline with its jobs only counted, which costs little however many it has.
Json summary_of(const store::Store& store, std::int64_t id);
std::string summary_json(const store::Store& store, std::int64_t id);

}  // namespace meshci::api
