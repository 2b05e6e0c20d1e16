#pragma once

#include <string>

#include "common/core/diff.h"
#include "server/report/markdown.h"

namespace meshci::report {

// The paragraph for a pull request. Of many jobs, those that came out the same are only counted.
std::string diff_text(const Diff& diff, Medium medium);

}  // namespace meshci::report
