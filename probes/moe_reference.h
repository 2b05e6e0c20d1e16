#pragma once

#include <vector>

#include "probes/moe_case.h"

namespace meshci::probes {

// The layer's output (tokens x width) on one rank that holds every expert. It works token by token in double
// precision and uses no back end, so that a faulty kernel cannot spoil both sides of the comparison alike.
std::vector<double> reference_output(const MoeCase& moe);

}  // namespace meshci::probes
