#pragma once

// Megatron's golden_values*.json: {"lm loss": {"start_step": 1, "end_step": 50, "step_interval": 5, "values": {...}}}.

#include <string>
#include <string_view>

#include "common/core/error.h"
#include "common/core/step.h"
#include "common/logs/curve.h"

namespace meshci::logs {

bool has_megatron_values(std::string_view text);

// `file` is for messages.
Result<Curve> parse_megatron_values(std::string_view text, const std::string& file);

// With the metrics, the steps and the layout of `old`. If that is empty or damaged, with those of the curve.
std::string megatron_values_text(const Curve& curve, const StepLines& lines, std::string_view old);

}  // namespace meshci::logs
