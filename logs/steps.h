#pragma once

#include <map>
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
  std::optional<Bar> bar;   // Lightning's progress bar gives its place in the epoch, and no number.
  int phase = 0;            // Only a golden file says.
  bool comes_once = false;  // No rank prints a step twice in this form.
};

constexpr int kMostPhases = 64;
constexpr std::string_view kPhaseKey = "meshci_phase";  // In JSON Lines, from 1.

// False for nearly every line that holds no step, and far quicker than finding out for sure.
bool may_hold_step(std::string_view line);

// Reads a training step as Automodel, torchtitan, Megatron, Hugging Face's Trainer or Lightning prints it, or as JSON
// Lines, behind any prefixes. `text` is plain: see for_each_segment. Validation lines are not steps.
std::optional<PrintedStep> parse_step(std::string_view text);

struct CountedStep {
  Step step;  // Numbered.
  int phase = 0;
  bool replaces_earlier = false;  // Those were read from a bar.
};

// Moves the count of the rank that printed it on. In a job that has phases, a rank whose numbers go back has begun the
// next. A bar counts only in a job that prints no step lines, which have more digits and may be numbered otherwise.
std::optional<CountedStep> count_step(const PrintedStep& printed, int rank, bool has_phases,
                                      std::map<int, StepCount>& counts);

}  // namespace meshci::logs
