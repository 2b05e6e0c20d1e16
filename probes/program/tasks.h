// From the arguments, and the files that they name, to a probe that is ready to run.
#pragma once

#include <functional>

#include "probes/checks/report.h"
#include "probes/program/arguments.h"

namespace meshci::probes {

struct Task {
  std::function<Report(Backend&)> run;
  // It computes nothing on a device, so it should not wait for a GPU or fail for lack of one.
  bool host_only = false;
};

OrBadInput<Task> prepare_task(const Arguments& arguments, std::size_t world_size);

}  // namespace meshci::probes
