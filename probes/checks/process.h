// Exit statuses, output and process set-up for the programs that run probes.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace meshci::probes {

inline constexpr int kPassed = 0;
inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kCouldNotRun = 3;

// Call it before any rank connects. `probe` names what runs, in errors.
void prepare_process(std::string_view probe);

// Says why, and exits with kCouldNotRun. It runs no destructor, since closing a link to a lost peer can block.
// Any thread may call it.
[[noreturn]] void give_up(const std::string& why);

// Flushes, since a launcher may kill this rank as soon as another one exits.
void print(std::FILE* stream, const std::string& text);

// Returns an environment variable, or "" if it is not set.
std::string variable(const std::string& name);

}  // namespace meshci::probes
