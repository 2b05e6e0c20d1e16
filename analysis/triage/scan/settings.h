#pragma once

#include <map>
#include <string>
#include <string_view>

namespace meshci::triage {

// A recipe's values by dotted key, and a job's variables by name.
using Settings = std::map<std::string, std::string>;

// Keeps a setting that bears on memory, if this line of a log prints one.
void note_setting(std::string_view line, Settings& settings);

}  // namespace meshci::triage
