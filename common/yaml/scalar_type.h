#pragma once

#include <string>

namespace meshci::yaml {

enum class ScalarType { null, flag, integer, real, date, text };

// What PyYAML makes of a scalar that is written so.
ScalarType type_of(const std::string& text, bool quoted, const std::string& tag);

}  // namespace meshci::yaml
