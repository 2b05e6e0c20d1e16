#pragma once

#include <string>

#include "common/core/error.h"
#include "common/platform/files.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// Small, since the parser recurses once for each part of a dotted key.
constexpr std::size_t kMaxTomlBytes = 32 << 10;

// `name` is the file's name in errors.
Result<Value> read_toml(const platform::Path& path, const std::string& name);

}  // namespace meshci::recipes
