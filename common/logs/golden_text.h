#pragma once

// Writes a run as a golden file.

#include <string>

#include "common/core/step.h"
#include "common/logs/steps.h"

namespace meshci::logs {

struct RunToWrite {
  Curves curves;
  std::string log;  // Its step lines, which hold the figures that a curve has no place for. It may be empty.
  bool has_phases = false;
  StepReader reader;
};

// In the format of the file that it replaces, and with that one's columns. A column that the run does not print keeps
// its old values. Only memory and throughput are dropped then, since they would be compared for ever with nothing.
// torchtitan's and Megatron's formats hold only the first phase.
std::string golden_text(const RunToWrite& run, const std::string& file = "", const std::string& replaced = "");

}  // namespace meshci::logs
