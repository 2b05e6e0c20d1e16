#pragma once

#include <optional>
#include <string_view>

#include "core/step.h"

namespace meshci::logs {

// False for nearly every line that holds no step, and far quicker than finding out for sure.
bool may_hold_step(std::string_view line);

// Reads a training step as Automodel, torchtitan, Megatron or Hugging Face's Trainer prints it, or as JSON Lines,
// behind any prefixes. `text` is plain: see for_each_segment. Validation lines are not steps.
std::optional<Step> parse_step(std::string_view text);

}  // namespace meshci::logs
