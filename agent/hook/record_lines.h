#pragma once

// The form of the hook's files: lines of fields with tabs between, in which \t, \n and \\ are escapes.

#include <string>
#include <string_view>
#include <vector>

#include "agent/environment/interpreter.h"
#include "agent/hook/hook_folder.h"

namespace meshci::agent {

std::vector<std::string> fields_of(std::string_view line);

// Up to `limit` bytes of a file that the job can write. It is "" if the file is missing, a link or unreadable.
std::string read_record(const platform::Path& file, std::size_t limit);

// The Pythons in which the hook has started, in that order. Their calls have only a few of their variables.
std::vector<JobPython> pythons_in(std::string_view text);
std::vector<JobPython> hooked_pythons(const HookFolder& hook);

}  // namespace meshci::agent
