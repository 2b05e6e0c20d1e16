#pragma once

// Writes a run as a golden file.

#include <string>
#include <string_view>

#include "common/core/error.h"
#include "common/core/step.h"
#include "common/logs/curve.h"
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

// columns.cpp: torchtitan's golden files. Each line is a step's number and its loss. A comment such as `# step loss
// grad_norm` names more columns.

bool has_columns(std::string_view text);

// `file` is for messages.
Result<Curve> parse_columns(std::string_view text, const std::string& file);

// With the comments and the columns of `old`: see golden_text.
std::string columns_text(const Curve& curve, const StepLines& lines, std::string_view old);

// megatron_values.cpp: Megatron's golden_values*.json: {"lm loss": {"start_step": 1, "end_step": 50, "step_interval":
// 5, "values": {...}}}.

bool has_megatron_values(std::string_view text);

// `file` is for messages.
Result<Curve> parse_megatron_values(std::string_view text, const std::string& file);

// With the metrics, the steps and the layout of `old`. If that is empty or damaged, with those of the curve.
std::string megatron_values_text(const Curve& curve, const StepLines& lines, std::string_view old);

}  // namespace meshci::logs
