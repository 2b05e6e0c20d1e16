#pragma once

#include <optional>
#include <string_view>

#include "common/core/metrics.h"

namespace meshci::logs {

// Reads the line that `meshci-probe --json` prints, behind any prefixes. Nested values are left out.
std::optional<ProbeResult> parse_probe_result(std::string_view line);

}  // namespace meshci::logs
