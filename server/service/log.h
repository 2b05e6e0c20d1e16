#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>

#include "common/core/names.h"

namespace meshci::service {

enum class Level { info, warning, error };
constexpr auto names_of(Level) { return name_list("info", "warning", "error"); }

using LogFields = std::initializer_list<std::pair<const char*, std::variant<std::string, std::int64_t>>>;

// Writes one line of JSON to standard error.
void log(Level level, const char* event, LogFields fields = {});

}  // namespace meshci::service
