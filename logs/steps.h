#pragma once

#include <optional>
#include <string_view>

#include "core/step.h"

namespace meshci::logs {

// A step as one line gives it.
struct PrintedStep : Step {
  struct Bar {
    std::int64_t epoch = 0;
    std::int64_t batch = 0;
  };
  std::optional<Bar> bar;  // Lightning's progress bar gives its place in the epoch, and no number.
  int phase = 0;           // Only a golden file says.
};

constexpr int kMostPhases = 64;
constexpr std::string_view kPhaseKey = "meshci_phase";  // In JSON Lines, from 1.

// False for nearly every line that holds no step, and far quicker than finding out for sure.
bool may_hold_step(std::string_view line);

// Reads a training step as Automodel, torchtitan, Megatron, Hugging Face's Trainer or Lightning prints it, or as JSON
// Lines, behind any prefixes. `text` is plain: see for_each_segment. Validation lines are not steps.
std::optional<PrintedStep> parse_step(std::string_view text);

// Moves the count of the rank that printed it on, and gives the step with its number. In a job that has phases, a rank
// whose numbers go back has begun the next. A bar gives nothing once its rank prints lines, which have more digits.
std::optional<Step> count_step(const PrintedStep& printed, bool has_phases, StepCount& count);

}  // namespace meshci::logs
