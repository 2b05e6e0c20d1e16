#pragma once

// Reads a log of any size at nearly the speed of a search. Its start and its end are read line by line. In between,
// lines are read only near one that contains a rule's words or begins a traceback.

#include <cstddef>
#include <functional>
#include <span>

#include "analysis/triage/scan/scanner.h"

namespace meshci::triage {

// Fills the buffer, or less of it at the end of the log, and returns the number of bytes.
using ByteSource = std::function<std::size_t(std::span<char>)>;

struct SkimSizes {
  std::size_t block = 512 << 10;
  std::size_t head_blocks = 1;
  std::size_t tail_blocks = 3;  // The last of them may be all but empty.
};

ScannedLog skim(const ByteSource& source, const RuleBook& rules, SkimSizes sizes = {}, FileContext file = {});

}  // namespace meshci::triage
