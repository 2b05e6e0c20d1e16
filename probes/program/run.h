// What meshci-probe and meshci-probe-cuda have in common, which is all but the back end.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "probes/program/arguments.h"

namespace meshci::probes {

// Returns the exit status. Unless the command line or the variables settle that, it is that of `run`.
int run_program(int argc, const char* const* argv, const std::function<int(const Arguments&, const Launch&)>& run);

// Joins the other ranks, runs the probe on the back end of that name, and returns the exit status.
int run_probe(const Arguments& arguments, const Launch& launch, std::string_view backend_name,
              const std::function<std::unique_ptr<Backend>(const TcpStore&)>& open_backend);

}  // namespace meshci::probes
