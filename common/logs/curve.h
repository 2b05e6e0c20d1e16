#pragma once

// Curves in files: JSON Lines, torchtitan's columns of numbers, Megatron's golden values, or any log that holds step
// lines.

#include <map>
#include <string>
#include <string_view>

#include "common/core/error.h"
#include "common/core/step.h"
#include "common/logs/steps.h"

namespace meshci::logs {

// The last line of a run that was killed may be cut short, and one that was restarted prints some steps twice. A golden
// curve may do neither, and a loss that is no number is NaN there.
enum class CurveOf { golden, run };

// There is at least one, though it may be empty. `file` is for messages. See count_step for `has_phases`.
Result<Curves> parse_curves(std::string bytes, const std::string& file, CurveOf whose, bool has_phases = false,
                            const StepReader& reader = {});

// Plain, gzip or zstd. "-" is standard input.
Result<std::string> read_curve_bytes(const std::string& path);

inline bool is_named_compressed(std::string_view path) { return path.ends_with(".gz") || path.ends_with(".zst"); }

// A log keeps its stray bytes and its CRs. In the other formats every line ends in LF, and a golden file must decode.
Result<std::string> curve_text(std::string bytes, const std::string& file, CurveOf whose);

enum class CurveFormat { json_lines, columns, megatron, log };
CurveFormat format_of(std::string_view text, std::string_view file);

// The line that each step of a log comes from, by phase and number.
using StepPlace = std::pair<int, std::int64_t>;
using StepLines = std::map<StepPlace, std::string>;
StepLines step_lines_in(std::string_view log, bool has_phases, const StepReader& reader);

// What a step's line gives under this name, as JSON.
std::optional<std::string> printed_value(const StepLines& lines, StepPlace place, std::string_view name);

}  // namespace meshci::logs
