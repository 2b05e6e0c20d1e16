#pragma once

// What both the routes and a page in one file say of a job.

#include "common/core/history.h"
#include "store/sql/store.h"

namespace meshci::api {

std::string job_json(const Pipeline& pipeline, const Job& job, const Review& review);
std::string curves_json(const store::Store& store, const Pipeline& pipeline, const Job& job, const Attempt& attempt,
                        int most_points);

}  // namespace meshci::api
