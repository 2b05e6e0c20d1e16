#include "agent/observation/oom_counter.h"

#include <cstdlib>
#include <string_view>

#include "common/platform/files.h"

namespace meshci::agent {
namespace {

// Returns 0 if the kernel has no such counter.
std::int64_t read_count() {
  constexpr std::string_view kLabel = "\noom_kill ";
  const std::string counters = platform::read_input("/proc/vmstat", 1 << 20).value_or("");
  const std::size_t at = counters.find(kLabel);
  return at == std::string::npos ? 0 : std::strtoll(&counters[at + kLabel.size()], nullptr, 10);
}

}  // namespace

OomCounter::OomCounter() : count_(read_count()) {}

bool OomCounter::rose() {
  const std::int64_t count = read_count();
  if (count <= count_) return false;
  count_ = count;
  return true;
}

}  // namespace meshci::agent
