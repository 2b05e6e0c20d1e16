#pragma once

// Whether a request carries a stored bisection on or begins a new one. The command line and the API decide alike.

#include "common/core/bisection.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct GivenLimits {
  std::optional<int> parallel;
  std::optional<double> gpu_hours;
  std::optional<int> repeats;
  bool fresh = false;
};

Result<Bisection> stored_bisection(const store::Store& store, std::int64_t id);

// One that has ended comes back as it is, unless `given` is another way to ask it.
Result<Bisection> bisection_to_resume(const store::Store& store, std::int64_t id, const GivenLimits& given, Time now);

// An unfinished one with the same goal, or else `asked`.
Bisection bisection_to_run(const store::Store& store, Bisection asked, const GivenLimits& given);

// What is given now replaces what was given before. It is then neither the service's nor on a night's budget.
Bisection taken_over(Bisection bisection, const GivenLimits& given);

}  // namespace meshci::operations
