#pragma once

// torchtitan's golden files. Each line is a step's number and its loss. A comment such as `# step loss grad_norm`
// names more columns.

#include <string>
#include <string_view>

#include "core/error.h"
#include "core/step.h"

namespace meshci::logs {

// What golden files call each figure of a step.
inline constexpr std::pair<std::string_view, std::optional<double> Step::*> kStepFields[] = {
    {"loss", &Step::loss},
    {"grad_norm", &Step::grad_norm},
    {"lr", &Step::lr},
    {"mem", &Step::mem_gib},
    {"tps", &Step::tps}};

bool has_columns(std::string_view text);

// `file` is for messages.
Result<Curve> parse_columns(std::string_view text, const std::string& file);

// With the comments of `old`, and those of its columns that the curve has.
std::string columns_text(const Curve& curve, std::string_view old);

}  // namespace meshci::logs
