#pragma once

#include <sys/types.h>

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/observations.h"

namespace meshci::agent {

bool is_python(pid_t pid);

// Returns the main thread's frames from the output of `py-spy dump`, innermost first.
std::vector<std::string> parse_py_spy(std::string_view output, pid_t pid);

// Sets `stack`, or else `no_stack`. `search_path` is the job's PATH, where its py-spy is.
void add_python_stack(RankState& state, const std::string& search_path, const std::stop_token& stop);

}  // namespace meshci::agent
