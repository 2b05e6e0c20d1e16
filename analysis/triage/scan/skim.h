#pragma once

// Reads a log of any size at nearly the speed of a search. Its start and its end are read line by line. In between,
// only the surroundings of lines that hold a rule's words or begin a traceback are.

#include <cstddef>
#include <functional>
#include <span>

#include "analysis/triage/scan/scanner.h"

namespace meshci::triage {

// Fills the buffer, or less of it at the end. Returns how much.
using ByteSource = std::function<std::size_t(std::span<char>)>;

struct SkimSizes {
  std::size_t block = 512 << 10;
  std::size_t head_blocks = 1;
  std::size_t tail_blocks = 3;  // The last of them may be all but empty.
};

Transcript skim(const ByteSource& source, const RuleBook& rules, SkimSizes sizes = {});

}  // namespace meshci::triage
