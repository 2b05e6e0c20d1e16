#include "tests/analysis/triage/fuzz_log.h"

#include <cassert>

#include "tests/analysis/triage/sample_logs.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace meshci;
  const std::string_view log(reinterpret_cast<const char*>(data), size);
  const std::int64_t lines = std::ranges::count(log, '\n') + 1;
  // Preparing to skim takes far longer than a short log does, so only some are skimmed.
  const triage::SkimSizes sizes{.block = size % 16 == 0 ? 256 : size + 64, .head_blocks = 0, .tail_blocks = 1};
  const Diagnosis diagnosis = triage::diagnosis_of(log, triage::RuleBook::built_in(), sizes);
  assert(!diagnosis.advice.empty() && std::ranges::is_sorted(diagnosis.ranks));
  assert((diagnosis.category == Category::none) == diagnosis.signature.empty());
  assert((diagnosis.category == Category::none) == diagnosis.evidence.empty());
  for (const Evidence& evidence : diagnosis.evidence) assert(evidence.line >= 1 && evidence.line <= lines);
  return 0;
}
