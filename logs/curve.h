#pragma once

// Curves in files: JSON Lines, torchtitan's columns of numbers, or any log that holds step lines.

#include <string>
#include <string_view>

#include "core/error.h"
#include "core/step.h"

namespace meshci::logs {

// The last line of a run that was killed may be cut short, and one that was restarted prints some steps twice. A golden
// curve may do neither, and a loss that is no number is NaN there.
enum class CurveOf { golden, run };

// There is at least one, though it may be empty. `file` is for messages. See count_step for `has_phases`.
Result<Curves> parse_curves(std::string bytes, const std::string& file, CurveOf whose, bool has_phases = false);

// Plain, gzip or zstd. "-" is standard input.
Result<std::string> read_curve_bytes(const std::string& path);

inline bool is_named_compressed(std::string_view path) { return path.ends_with(".gz") || path.ends_with(".zst"); }

// As a golden file: JSON Lines, unless the file that it replaces has columns. Those hold only the first phase.
std::string curves_text(const Curves& curves, const std::string& replaced = "");

}  // namespace meshci::logs
