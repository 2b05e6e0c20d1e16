#pragma once

// torchtitan's golden files. Each line is a step's number and its loss. A comment such as `# step loss grad_norm`
// names more columns.

#include <string>
#include <string_view>

#include "common/core/error.h"
#include "common/core/step.h"
#include "common/logs/curve.h"

namespace meshci::logs {

bool has_columns(std::string_view text);

// `file` is for messages.
Result<Curve> parse_columns(std::string_view text, const std::string& file);

// With the comments and the columns of `old`: see golden_text.
std::string columns_text(const Curve& curve, const StepLines& lines, std::string_view old);

}  // namespace meshci::logs
