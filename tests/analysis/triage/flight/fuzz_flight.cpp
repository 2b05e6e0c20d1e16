#include "tests/analysis/triage/flight/fuzz_flight.h"

#include <algorithm>
#include <cassert>

#include "analysis/triage/flight/recorder.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::string_view kBetween = "<rank>";
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  meshci::triage::FlightRecorder recorder;
  for (std::size_t begin = 0, rank = 0; begin <= size; ++rank) {
    const std::size_t end = std::min(input.find(kBetween, begin), size);
    const auto added = recorder.add("trace_" + std::to_string(rank), input.substr(begin, end - begin));
    assert(added || (!added.error().message.empty() && !added.error().fix.empty()));
    begin = end + kBetween.size();
  }
  const meshci::Diagnosis diagnosis = recorder.diagnosis();
  assert(!diagnosis.summary.empty() && diagnosis.summary.find('\n') == std::string::npos && !diagnosis.advice.empty());
  assert(std::ranges::adjacent_find(diagnosis.ranks, std::greater_equal()) == diagnosis.ranks.end());
  assert(diagnosis.ranks.empty() || diagnosis.category == meshci::Category::watchdog_timeout ||
         diagnosis.category == meshci::Category::code_error);
  for (const auto& evidence : diagnosis.evidence) assert(evidence.line == 0 && evidence.text.starts_with("trace_"));
  return 0;
}
