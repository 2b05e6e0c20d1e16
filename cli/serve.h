#pragma once

#include <functional>

#include "cli/commands.h"

namespace meshci::cli {

// As `meshci serve`. `tell` is given its address, once it listens.
Result<ExitCode> serve_and_tell(const Arguments& arguments, const std::function<void(const std::string&)>& tell);

}  // namespace meshci::cli
