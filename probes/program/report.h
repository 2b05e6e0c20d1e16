// The lines that the program prints. Log triage matches how they begin.
#pragma once

#include <string>
#include <string_view>

#include "probes/backend.h"
#include "probes/verdict.h"

namespace meshci::probes {

std::string verdict_line(const Backend& backend, const Parity& parity);
std::string verdict_json(const Backend& backend, const Parity& parity);
std::string could_not_run_line(std::string_view why);

}  // namespace meshci::probes
