#pragma once

#include <string>

#include "common/core/error.h"
#include "common/platform/files.h"
#include "common/yaml/value.h"

namespace meshci::yaml {

constexpr std::size_t kMaxBytes = 4 << 20;
constexpr std::size_t kMaxDepth = 64;
constexpr std::size_t kMaxValues = 100'000;  // With aliases expanded.

// Reads one document as PyYAML does, and with its parser, since the job will: `<<` merges, and the last of two equal
// keys wins. JSON is YAML too. `name` is the file's name in errors.
Result<Value> parse(const std::string& bytes, const std::string& name);

// The same for a file, whose top level must be a map or nothing.
Result<Value> read_file(const platform::Path& path, const std::string& name);

// Writes a value as YAML that PyYAML reads as it would read the original.
std::string emit(const Value& value);

// Writes it as JSON on one line, with each scalar of the type that the frameworks' loaders give it.
std::string json_text(const Value& value);

}  // namespace meshci::yaml
