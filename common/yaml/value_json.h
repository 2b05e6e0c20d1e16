#pragma once

#include <string>

#include "common/yaml/value.h"

namespace meshci::yaml {

// On one line, with each scalar of the type that the frameworks' loaders give it.
std::string json_text(const Value& value);

}  // namespace meshci::yaml
