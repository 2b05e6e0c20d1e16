#pragma once

#include <functional>

#include "cli/command.h"
#include "server/service/config.h"

namespace meshci::cli {

// As `meshci serve`. `tell` is given its address, once it listens.
Result<ExitCode> serve(const Options& options, const service::ConfigSource& source,
                       const std::function<void(const std::string&)>& tell);

}  // namespace meshci::cli
